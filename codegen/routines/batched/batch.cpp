#include <lazuli/codegen/routines/batched/batch.hpp>

#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

ArrayRef for_each_member(const ArrayRef& factor, Index count, PlanData& plan) {
  if (member_stride(factor) != 0) {
    return factor;
  }
  const ArrayRef members =
      plan.temporary(factor.type, {factor.shape().rows, factor.shape().cols, count});
  const ArrayRef from =
      as_blas_output(factor) ? factor : copy_to_temporary(factor, factor.type, plan);
  plan.add({Routine::copy}, BatchCopy{from, members});
  return members;
}

void plan_batch_product(ArrayRef a, ArrayRef b, const ArrayRef& target, PlanData& plan) {
  if (target.layout() == row_major && target.shape().rows > 1) {
    return plan_batch_product(b.transposed(), a.transposed(), target.transposed(), plan);
  }
  const Index depth = a.shape().cols;
  const bool fits_on_chip =
      std::max({target.shape().rows, target.shape().cols, depth}) <= largest_fused_member;
  const ElementType sum = computed_type(target.type);
  // cuBLAS takes 16-bit factors as they are, and sums in float.
  const bool keeps_halves = plan.planning.machine.is_gpu() && !fits_on_chip && is_half(a.type) &&
                            a.type == b.type && sum == ElementType::float32;
  const ElementType type = keeps_halves ? a.type : sum;
  for (ArrayRef* factor : {&a, &b}) {
    if (factor->type != type || !as_blas_input(*factor)) {
      *factor = copy_to_temporary(*factor, type, plan);
    }
  }
  const ArrayRef c = (target.type == type || target.type == sum) && as_blas_output(target)
                         ? target
                         : plan.temporary(sum, target.shape());
  plan.add({Routine::gemm}, BatchGemm{a, b, c, plan.planning.precision});
  copy(c, target, plan);
}

void check_member_size(Routine routine, Shape members) {
  if (std::max(members.count, members.rows * members.cols) > std::numeric_limits<int>::max()) {
    throw ShapeError(text('[', routine, "] ", members,
                          " is past the limit of 2^31 - 1 members, or elements in each"));
  }
}

void plan_batch_solve(device::BatchMethod method, const ArrayRef& a,
                      const std::optional<ArrayRef>& b, const ArrayRef& target, PlanData& plan) {
  const ElementType type = target.type;
  const auto [n, columns, count] = target.shape();
  const Routine routine = method == device::BatchMethod::cholesky ? Routine::chol : Routine::solve;
  check_member_size(routine, {n, std::max(n, columns), count});
  BatchSolve call{
      method, as_type(a, type, plan), b ? std::optional(as_type(*b, type, plan)) : b,
      is_tight(target.strided, col_major) ? target : plan.temporary(type, target.shape())};
  if (plan.planning.machine.is_gpu() && !fits_on_chip(type, n, plan.planning)) {
    call.factors = routine == Routine::chol ? call.x : plan.temporary(type, {n, n, count});
    call.lists = plan.temporary(ElementType::index, {3 + device::divide_up(n, 2), count});
    if (routine == Routine::solve) {
      call.scratch = plan.temporary(real_type(type), {n * device::pivot_scratch_reals, count});
    }
  }
  plan.add({routine}, call);
  copy(call.x, target, plan);
}

}  // namespace lazuli::detail
