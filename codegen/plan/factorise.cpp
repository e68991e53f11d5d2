#include <lazuli/codegen/plan/factorise.hpp>

#include <lazuli/codegen/kernels/device/check.cuh>
#include <lazuli/codegen/plan/blas_arguments.hpp>
#include <lazuli/codegen/plan/masks.hpp>
#include <lazuli/codegen/plan/passes.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <limits>
#include <utility>

namespace lazuli::detail {
namespace {

using enum ElementType;

// Ends a pass by reducing an Index from each element.
Place reduce_to_index(Reducer reducer, Value term, OpenPass& terms, PlanData& plan) {
  Place result = plan.temporary(index, {1, 1});
  const Accumulator accumulator{reducer, index, {terms.builder.convert(term, index)}};
  StageBuilder finish({1, 1});
  finish.store(finish.reduced(0, index), result);
  plan_pass(
      {Routine::check},
      {terms.builder.shape(), terms.builder.stage(), Keep::nothing, {accumulator}, finish.stage()},
      plan);
  return result;
}

Value is_finite(Value element, StageBuilder& builder) {
  return builder.apply(Function::isfinite, builder.type_of(element), {element});
}

Place count_false(Value truth, OpenPass& pass, PlanData& plan) {
  return reduce_to_index(Reducer::sum, pass.builder.apply(Function::logical_not, boolean, {truth}),
                         pass, plan);
}

// cuSOLVER can lose a NaN, or iterate on one for long, so it gets zeros in their place.
Place count_and_clear_non_finite(const Place& matrix, PlanData& plan) {
  OpenPass pass(matrix.shape(), {Routine::check});
  StageBuilder& builder = pass.builder;
  const Value element = pass.load(matrix);
  const Value finite = is_finite(element, builder);
  builder.store(builder.apply(Function::where, matrix.type,
                              {finite, element, builder.number({0}, matrix.type)}),
                matrix);
  return count_false(finite, pass, plan);
}

// Counts from 1, and gives `no_zero` if there is none.
Place find_first_zero(const Place& diagonal, PlanData& plan) {
  OpenPass pass(diagonal.shape(), {Routine::check});
  StageBuilder& builder = pass.builder;
  const Value is_zero = builder.apply(Function::equal, diagonal.type,
                                      {pass.load(diagonal), builder.number({0}, diagonal.type)});
  const Value position = pass.load(Place::counter(diagonal.shape(), 1, 1, 0));
  return reduce_to_index(
      Reducer::min,
      builder.apply(
          Function::where, index,
          {is_zero, position, builder.number({static_cast<double>(device::no_zero)}, index)}),
      pass, plan);
}

std::optional<Cause> meaning_of_info(Method method, Cause unless_definite) {
  switch (method) {
    case Method::cholesky:
      return unless_definite;
    case Method::lu:
      return Cause::singular;
    case Method::qr:
      return std::nullopt;
    default:
      return Cause::no_convergence;
  }
}

}  // namespace

Place Factors::diagonal() const { return method == Method::diagonal ? left : left.diagonal(); }

bool fits_solver(Shape shape) { return shape.size() <= std::numeric_limits<int>::max(); }

void check_solver_size(Routine routine, Shape shape) {
  if (routine != Routine::chol && !fits_solver(shape)) {
    throw ShapeError(text('[', routine, "] ", shape, " is past the limit of 2^31 - 1 elements"));
  }
}

Factors factorise(Method method, const Place& matrix, Cause unless_definite, PlanData& plan) {
  const Shape shape = matrix.shape();
  check_solver_size(routine_of(method), shape);
  const Index k = std::min(shape.rows, shape.cols);
  Factors factors{method, matrix};
  const Place non_finite = count_and_clear_non_finite(matrix, plan);
  const Place info = plan.temporary(index, {1, 1});
  factors.unchecked = {non_finite, info, meaning_of_info(method, unless_definite)};
  factors.may_be_singular = method == Method::lu || method == Method::qr;

  Factorise call{
      method,       matrix.type,     shape.rows, shape.cols, as_blas_output(matrix).value(),
      info.address, plan.workspace()};
  std::vector outputs{matrix, info};
  const auto output = [&](ElementType type, Shape of, Address& address) {
    address = outputs.emplace_back(plan.temporary(type, of)).address;
    return outputs.back();
  };
  if (method == Method::lu || method == Method::qr) {
    factors.line = output(method == Method::lu ? index : matrix.type, {k, 1}, call.line);
  } else if (method != Method::cholesky) {
    factors.line = output(real_type(matrix.type), {k, 1}, call.line);
  }
  if (method == Method::svd) {
    factors.left = output(matrix.type, shape, call.u);
    factors.right = output(matrix.type, {k, k}, call.v_adjoint).flipped(adjoining);
  }
  plan.steps.push_back({{routine_of(method)}, call, outputs, {}});
  return factors;
}

void examine(Factors& factors, PlanData& plan) {
  const Place elements = factors.compact ? factors.compact->diagonals() : factors.left;
  OpenPass pass(elements.shape(), {Routine::check});
  Value element = pass.load(elements);
  if (factors.method == Method::triangular && !factors.compact) {
    element = triangle_of(element, factors.form, factors.left.shape(), {}, pass);
  }
  factors.unchecked.non_finite = count_false(is_finite(element, pass.builder), pass, plan);
  factors.may_be_singular = factors.form.diag == Diag::stored;
}

void check(Factors& factors, Need need, PlanData& plan) {
  Findings findings = std::exchange(factors.unchecked, {});
  const bool info_finds_zeros = factors.method == Method::lu && findings.info;
  if (need == Need::factors && info_finds_zeros) {
    findings.if_info.reset();
  }
  if (need == Need::inverse && std::exchange(factors.may_be_singular, false) && !info_finds_zeros) {
    findings.first_zero = find_first_zero(factors.diagonal(), plan);
  }
  findings.failed_before = factors.failed;
  const std::vector<Place> inputs = findings.places();
  if (inputs.size() == (factors.failed ? 1 : 0)) {
    return;
  }
  const Place failed = plan.temporary(boolean, {1, 1});
  plan.steps.push_back(
      {{Routine::check}, Check{factors.method, findings, failed.address}, {failed}, inputs});
  if (plan.planning.checks == Checks::deferred) {
    factors.failed = failed;
  }
}

Value unless_failed(const std::optional<Place>& failed, Value value, OpenPass& pass) {
  StageBuilder& builder = pass.builder;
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
