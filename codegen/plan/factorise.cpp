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

// The number of terms that are NaN or infinite.
Place count_non_finite(Shape shape, const Emit& element, PlanData& plan) {
  const auto is_not_finite = [&](OpenPass& pass) {
    const Value value = element(pass);
    const Value finite =
        pass.builder.apply(Function::isfinite, pass.builder.type_of(value), {value});
    return pass.builder.apply(Function::logical_not, boolean, {finite});
  };
  return stored_fold({Routine::check}, Reducer::sum, index, shape, is_not_finite, plan);
}

// A factorisation can lose a NaN, or iterate on one for long, so it gets zeros in their place.
Place count_and_clear_non_finite(Method method, const Place& matrix, PlanData& plan) {
  const auto cleared = [&](OpenPass& pass) {
    StageBuilder& builder = pass.builder;
    Value element = pass.load(matrix);
    if (method == Method::cholesky || method == Method::eigh) {
      element = triangle_of(element, {lower}, matrix.shape(), {}, pass);
    }
    const Value finite = builder.apply(Function::isfinite, matrix.type, {element});
    builder.store(builder.apply(Function::where, matrix.type,
                                {finite, element, builder.number({0}, matrix.type)}),
                  matrix);
    return element;
  };
  return count_non_finite(matrix.shape(), cleared, plan);
}

// Counts from 1, and gives `no_zero` if there is none.
Place find_first_zero(const Place& diagonal, PlanData& plan) {
  const auto position_if_zero = [&](OpenPass& pass) {
    StageBuilder& builder = pass.builder;
    const Value is_zero = builder.apply(Function::equal, diagonal.type,
                                        {pass.load(diagonal), builder.number({0}, diagonal.type)});
    const Value position = pass.load(Place::counter(diagonal.shape(), 1, 1, 0));
    return builder.apply(
        Function::where, index,
        {is_zero, position, builder.number({static_cast<double>(device::no_zero)}, index)});
  };
  return stored_fold({Routine::check}, Reducer::min, index, diagonal.shape(), position_if_zero,
                     plan);
}

// A power of two near the largest element.
Place find_scale(const Place& matrix, PlanData& plan) {
  const ElementType real = real_type(matrix.type);
  const auto binade = [&](OpenPass& pass) {
    const Value size = pass.builder.apply(Function::abs, matrix.type, {pass.load(matrix)});
    return pass.builder.apply(Function::binade, real, {size});
  };
  return stored_fold({Routine::check}, Reducer::max, real, matrix.shape(), binade, plan);
}

void rescale(Function how, const Place& array, const Place& scale, PlanData& plan) {
  OpenPass pass(array.shape(), {Routine::fused});
  pass.close(pass.builder.apply(how, array.type, {pass.load(array), pass.load(scale)}), array,
             plan);
}

Place test_pivots(const Factors& factors, PlanData& plan) {
  const Place& left = factors.left;
  const auto [rows, cols, count] = left.shape();
  const Place scratch =
      plan.temporary(real_type(left.type), {device::pivot_scratch_reals, std::min(rows, cols)});
  Place dependent = plan.temporary(index, {1, 1});
  TestPivots call{.how = factors.method == Method::lu ? device::Factored::lu : device::Factored::qr,
                  .type = left.type,
                  .m = rows,
                  .n = cols,
                  .factors = as_blas_output(left).value(),
                  .diagonal = {},
                  .depth = factors.method == Method::qr ? rows : factors.depth,
                  .scratch = scratch.address,
                  .dependent = dependent.address};
  std::vector inputs{left};
  if (factors.matrix_diagonal) {
    call.how = device::Factored::cholesky;
    call.diagonal = inputs.emplace_back(*factors.matrix_diagonal).address;
  }
  plan.steps.push_back({{Routine::check}, call, {dependent, scratch}, inputs});
  return dependent;
}

// LU's tells of a zero pivot, which the test of the pivots finds too.
std::optional<Cause> meaning_of_info(Method method, Cause unless_definite) {
  if (method == Method::lu || method == Method::qr) {
    return std::nullopt;
  }
  return method == Method::cholesky ? unless_definite : Cause::no_convergence;
}

}  // namespace

Place Factors::diagonal() const { return method == Method::diagonal ? left : left.diagonal(); }

bool fits_solver(Shape shape) { return shape.size() <= std::numeric_limits<int>::max(); }

void check_solver_size(Routine routine, Shape shape, std::string_view what) {
  if (routine != Routine::chol && !fits_solver(shape)) {
    throw ShapeError(text('[', routine, "] it needs ", what, ", and ", shape,
                          " is past the limit of 2^31 - 1 elements"));
  }
}

Factors factorise(Method method, const Place& matrix, Cause unless_definite, PlanData& plan) {
  const Shape shape = matrix.shape();
  check_solver_size(routine_of(method), shape);
  if (method == Method::eigh && plan.planning.quirks.syevd_has_a_limit && shape.rows >= 1 << 15) {
    throw ShapeError(
        text("[eigh] ", shape, " is past cuSOLVER's limit of order 32,767, which CUDA 13 lifts"));
  }
  const Index k = std::min(shape.rows, shape.cols);
  Factors factors{method, matrix};
  // The CPU's plain loops look at a triangle many times faster than its interpreter does.
  const bool call_counts = plan.planning.target == Target::cpu;
  const Place non_finite = call_counts ? plan.temporary(index, {1, 1})
                                       : count_and_clear_non_finite(method, matrix, plan);
  const Place info = plan.temporary(index, {1, 1});
  factors.unchecked = {non_finite, info, meaning_of_info(method, unless_definite)};
  factors.may_be_singular = true;
  if (method == Method::cholesky) {
    factors.matrix_diagonal = copy_to_temporary(matrix.diagonal(), matrix.type, plan);
  }
  // cuSOLVER's spectra are wrong for matrices near the bottom of their type's range.
  std::optional<Place> scale;
  if ((method == Method::svd || method == Method::eigh) && plan.planning.target == Target::cuda) {
    scale = find_scale(matrix, plan);
    rescale(Function::divide, matrix, *scale, plan);
  }

  Factorise call{
      method,       matrix.type,     shape.rows, shape.cols, as_blas_output(matrix).value(),
      info.address, plan.workspace()};
  std::vector outputs{matrix, info};
  if (call_counts) {
    call.non_finite = outputs.emplace_back(non_finite).address;
  }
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
  if (scale) {
    rescale(Function::multiply, factors.line.value(), *scale, plan);
  }
  return factors;
}

void examine(Factors& factors, PlanData& plan) {
  const Place elements = factors.compact ? factors.compact->diagonals() : factors.left;
  const auto element = [&](OpenPass& pass) {
    const Value stored = pass.load(elements);
    return factors.method == Method::triangular && !factors.compact
               ? triangle_of(stored, factors.form, factors.left.shape(), {}, pass)
               : stored;
  };
  factors.unchecked.non_finite = count_non_finite(elements.shape(), element, plan);
  factors.may_be_singular = factors.form.diag == Diag::stored;
}

Place dependent_column(Factors& factors, PlanData& plan) {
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
