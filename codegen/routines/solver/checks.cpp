// Plans the checks of a factorisation, for elements that are not finite and for a singular matrix.
#include <lazuli/codegen/routines/solver/factorise.hpp>

#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/check.cuh>

#include <limits>
#include <utility>

namespace lazuli::detail {
namespace {

using enum ElementType;

// The number of terms that are NaN or infinite.
ArrayRef count_non_finite(Shape shape, const Emit& element, PlanData& plan) {
  const auto is_not_finite = [&](LoopBuilder& loop) {
    const Value value = element(loop);
    const Value finite =
        loop.builder.apply(Function::isfinite, loop.builder.type_of(value), {value});
    return loop.builder.apply(Function::logical_not, boolean, {finite});
  };
  return add_reduction({Routine::check}, Reducer::sum, index, shape, is_not_finite, plan);
}

// Counts from 1, and gives `no_zero` if there is none.
ArrayRef find_first_zero(const ArrayRef& diagonal, PlanData& plan) {
  const auto position_if_zero = [&](LoopBuilder& loop) {
    StageBuilder& builder = loop.builder;
    const Value is_zero = builder.apply(Function::equal, diagonal.type,
                                        {loop.load(diagonal), builder.number({0}, diagonal.type)});
    const Value position = loop.load(ArrayRef::counter(diagonal.shape(), 1, 1, 0));
    return builder.apply(
        Function::where, index,
        {is_zero, position, builder.number({static_cast<double>(device::no_zero)}, index)});
  };
  return add_reduction({Routine::check}, Reducer::min, index, diagonal.shape(), position_if_zero,
                       plan);
}

ArrayRef test_pivots(const Factors& factors, PlanData& plan) {
  const ArrayRef& left = factors.left;
  const auto [rows, cols, count] = left.shape();
  const ArrayRef scratch =
      plan.temporary(real_type(left.type), {device::pivot_scratch_reals, std::min(rows, cols)});
  ArrayRef dependent = plan.temporary(index, {1, 1});
  const device::Factored unless_cholesky =
      factors.method == Method::lu ? device::Factored::lu : device::Factored::qr;
  plan.add({Routine::check},
           TestPivots{.how = factors.matrix_diagonal ? device::Factored::cholesky : unless_cholesky,
                      .type = left.type,
                      .m = rows,
                      .n = cols,
                      .factors = as_blas_output(left).value(),
                      .diagonal = factors.matrix_diagonal,
                      .depth = factors.depth,
                      .scratch = scratch,
                      .dependent = dependent});
  return dependent;
}

}  // namespace

// A factorisation can lose a NaN, or iterate on one for long, so it gets zeros in their place.
ArrayRef count_and_clear_non_finite(Method method, const ArrayRef& matrix, PlanData& plan) {
  const auto cleared = [&](LoopBuilder& loop) {
    StageBuilder& builder = loop.builder;
    Value element = loop.load(matrix);
    if (reads_lower_triangle(method)) {
      element = triangle_of(element, {lower}, matrix.shape(), {}, loop);
    }
    const Value finite = builder.apply(Function::isfinite, matrix.type, {element});
    builder.store(builder.apply(Function::where, matrix.type,
                                {finite, element, builder.number({0}, matrix.type)}),
                  matrix);
    return element;
  };
  return count_non_finite(matrix.shape(), cleared, plan);
}

void examine(Factors& factors, PlanData& plan) {
  const ArrayRef elements = factors.compact ? factors.compact->diagonals() : factors.left;
  const auto element = [&](LoopBuilder& loop) {
    const Value stored = loop.load(elements);
    return factors.method == Method::triangular && !factors.compact
               ? triangle_of(stored, factors.form, factors.left.shape(), {}, loop)
               : stored;
  };
  factors.unchecked.non_finite = count_non_finite(elements.shape(), element, plan);
  factors.may_be_singular = factors.form.diag == Diag::stored;
}

ArrayRef dependent_column(Factors& factors, PlanData& plan) {
  if (!factors.dependent) {
    // The pivots of a diagonal or triangular matrix are given, so they have no rounding errors.
    factors.dependent = factors.method <= Method::triangular
                            ? find_first_zero(factors.diagonal(), plan)
                            : test_pivots(factors, plan);
  }
  return *factors.dependent;
}

void check(Factors& factors, Need need, PlanData& plan) {
  Findings findings = std::exchange(factors.unchecked, {});
  if (need == Need::inverse && std::exchange(factors.may_be_singular, false)) {
    findings.dependent = dependent_column(factors, plan);
  }
  findings.failed_before = factors.failed;
  if (findings.arrays().size() == (factors.failed ? 1 : 0)) {
    return;
  }
  const ArrayRef failed = plan.temporary(boolean, {1, 1});
  plan.add({Routine::check}, Check{factors.method, findings, failed});
  if (plan.planning.checks == Checks::deferred) {
    factors.failed = failed;
  }
}

Value unless_failed(const std::optional<ArrayRef>& failed, Value value, LoopBuilder& loop) {
  StageBuilder& builder = loop.builder;
  const ElementType type = builder.type_of(value);
  if (!failed || is_integer(type)) {
    return value;
  }
  // Times itself, so that both parts of a complex one are NaN.
  const Value nan = builder.number({std::numeric_limits<double>::quiet_NaN()}, type);
  return builder.apply(
      Function::where, type,
      {builder.load(*failed), builder.apply(Function::multiply, type, {nan, nan}), value});
}

}  // namespace lazuli::detail
