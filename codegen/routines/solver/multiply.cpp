#include <lazuli/codegen/routines/solver/multiply.hpp>

#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/routines/tiled/tiled_product.hpp>

namespace lazuli::detail {
namespace {

ProductWork work_of(const ArrayRef& a, const ArrayRef& target) {
  const bool is_gram = target.write_mask.has_value();
  return {.type = target.type,
          .size = {target.shape(), a.shape().cols},
          .has_half_the_results = is_gram,
          .has_one_factor = is_gram && !is_complex(target.type)};
}

enum class Sign : std::uint8_t { replace, subtract };

void add_tiled(const ArrayRef& a, const ArrayRef& b, Sign sign, const ArrayRef& target,
               PlanData& plan) {
  const ElementType type = target.type;
  StageBuilder finish(target.shape());
  Value result = finish.reduced(0, type);
  if (sign == Sign::subtract) {
    ArrayRef old = target;
    old.write_mask.reset();
    result = finish.apply(Function::subtract, type, {finish.load(old), result});
  }
  finish.store(result, target);
  plan_tiled_product({work_of(a, target), {Source(a).as_stage(type)}, {Source(b).as_stage(type)}},
                     finish.stage(), plan);
}

// The precision that a program asks for is that of its own products, and not of those in a solve.
void add_product(const ArrayRef& a, const ArrayRef& b, Sign sign, const ArrayRef& target,
                 PlanData& plan) {
  const Precision asked = std::exchange(plan.planning.precision, Precision::full);
  if (target.write_mask || has_faster_tiles(a, target, plan.planning)) {
    add_tiled(a, b, sign, target, plan);
  } else {
    plan_product(
        sign == Sign::subtract ? Product{{-1}, a, b, {1}, target} : Product{{1}, a, b, {0}, target},
        plan);
  }
  plan.planning.precision = asked;
}

}  // namespace

bool has_faster_tiles(const ArrayRef& a, const ArrayRef& target, const Planning& planning) {
  return tiling_beats_vendor(work_of(a, target), planning);
}

void multiply(const ArrayRef& a, const ArrayRef& b, const ArrayRef& target, PlanData& plan) {
  add_product(a, b, Sign::replace, target, plan);
}

void subtract_product(const ArrayRef& a, const ArrayRef& b, const ArrayRef& target,
                      PlanData& plan) {
  add_product(a, b, Sign::subtract, target, plan);
}

}  // namespace lazuli::detail
