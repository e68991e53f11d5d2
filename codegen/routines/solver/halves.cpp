#include <lazuli/codegen/routines/solver/halves.hpp>

#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/check.cuh>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

// The first half is a whole number of the smallest parts.
struct Halves {
  Halves(Index order, Index smallest)
      : first(device::divide_up(order, 2 * smallest) * smallest), second(order - first) {}

  [[nodiscard]] ArrayRef top(const ArrayRef& b) const { return b.part({{first, b.shape().cols}}); }
  [[nodiscard]] ArrayRef bottom(const ArrayRef& b) const {
    return b.part({{second, b.shape().cols}, first});
  }
  [[nodiscard]] ArrayRef leading(const ArrayRef& a) const { return a.part({{first, first}}); }
  [[nodiscard]] ArrayRef trailing(const ArrayRef& a) const {
    return a.part({{second, second}, first, first});
  }
  [[nodiscard]] ArrayRef below(const ArrayRef& a) const { return a.part({{second, first}, first}); }

  Index first;
  Index second;
};

bool is_worth_halving(const ArrayRef& a, const Planning& planning) {
  const Halves halves(a.shape().rows, largest_plain_cholesky);
  return halves.second > 0 &&
         has_faster_tiles(halves.below(a), halves.trailing(a).masked({lower}), planning);
}

// `call` has the room for the vendor's routine. Each part has its `info` in the row where it
// starts.
void cholesky_by_halves(Factorise call, const ArrayRef& a, const ArrayRef& infos, PlanData& plan) {
  if (!is_worth_halving(a, plan.planning)) {
    call.m = call.n = a.shape().rows;
    call.a = as_blas_output(a).value();
    call.info = infos.part({{1, 1}});
    call.workspace = plan.workspace();
    return plan.add({Routine::chol}, call);
  }
  const Halves halves(a.shape().rows, largest_plain_cholesky);
  const ArrayRef below = halves.below(a);
  cholesky_by_halves(call, halves.leading(a), halves.top(infos), plan);
  // L21*L11' = A21
  solve_triangular(halves.leading(a).flipped({.conjugated = is_complex(a.type)}), {lower},
                   below.transposed(), plan);
  subtract_product(below, below.flipped(adjoining), halves.trailing(a).masked({lower}), plan);
  cholesky_by_halves(call, halves.trailing(a), halves.bottom(infos), plan);
}

}  // namespace

bool substitute_by_halves(const ArrayRef& a, Triangular form, const ArrayRef& b, PlanData& plan) {
  if (!a.is_plain() || a.type != b.type || b.conjugated || !suits_halves(b, plan.planning)) {
    return false;
  }
  const Halves halves(a.shape().rows, SubstituteOnChip::largest_order);
  if (halves.second <= 0) {
    plan.add({Routine::solve}, SubstituteOnChip{{}, as_type(a, b.type, plan), form, b});
    return true;
  }
  const bool descends = form.triangle == lower;
  const ArrayRef between = descends ? halves.below(a) : halves.below(a.transposed()).transposed();
  const ArrayRef known = descends ? halves.top(b) : halves.bottom(b);
  const ArrayRef rest = descends ? halves.bottom(b) : halves.top(b);
  solve_triangular(descends ? halves.leading(a) : halves.trailing(a), form, known, plan);
  subtract_product(between, known, rest, plan);
  solve_triangular(descends ? halves.trailing(a) : halves.leading(a), form, rest, plan);
  return true;
}

// The vendor writes an int, which is the low half of an Index.
void add_cholesky(const Factorise& call, PlanData& plan) {
  if (call.n < least_order_for_halves || !is_worth_halving(call.a.array, plan.planning)) {
    return plan.add({Routine::chol}, call);
  }
  constexpr ElementType whole = ElementType::index;
  const ArrayRef infos = plan.temporary(whole, {call.n, 1});
  fill(infos, 0, plan);
  cholesky_by_halves(call, call.a.array, infos, plan);
  constexpr auto none = static_cast<double>(device::no_zero);  // whose low half is 0
  const auto order_if_failed = [&](LoopBuilder& loop) {
    StageBuilder& builder = loop.builder;
    const Value info = loop.load(infos);
    const Value top = loop.load(ArrayRef::counter(infos.shape(), 0, 1, 0));
    return std::vector{builder.apply(
        Function::where, whole,
        {info, builder.apply(Function::add, whole, {top, info}), builder.number({none}, whole)})};
  };
  LoopBuilder first({1, 1});
  first.close(
      first.reduce({infos.shape(), ReduceTo::scalar, {1, 1}},
                   {Reducer::min, ReduceTo::scalar, {Routine::check}}, whole, order_if_failed),
      call.info, plan);
}

}  // namespace lazuli::detail
