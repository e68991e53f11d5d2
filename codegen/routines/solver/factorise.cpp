#include <lazuli/codegen/routines/solver/factorise.hpp>

#include <lazuli/codegen/routines/solver/halves.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/check.cuh>
#include <lazuli/codegen/steps/shared/eigh_shift.cuh>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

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

// A power of two near the largest element.
ArrayRef find_scale(const ArrayRef& matrix, PlanData& plan) {
  const ElementType real = real_type(matrix.type);
  const auto binade = [&](LoopBuilder& loop) {
    const Value size = loop.builder.apply(Function::abs, matrix.type, {loop.load(matrix)});
    return loop.builder.apply(Function::binade, real, {size});
  };
  return add_reduction({Routine::check}, Reducer::max, real, matrix.shape(), binade, plan);
}

void add_number(double number, const ArrayRef& array, PlanData& plan) {
  LoopBuilder loop(array.shape());
  StageBuilder& builder = loop.builder;
  loop.close(builder.apply(Function::add, array.type,
                           {loop.load(array), builder.number({number}, array.type)}),
             array, plan);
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

// LU's tells of a zero pivot, which the test of the pivots finds too.
std::optional<Cause> meaning_of_info(Method method, Cause unless_definite) {
  if (method == Method::lu || method == Method::qr) {
    return std::nullopt;
  }
  return method == Method::cholesky ? unless_definite : Cause::no_convergence;
}

ElementType type_of_vector(Method method, ElementType matrix) {
  if (method == Method::lu || method == Method::qr) {
    return method == Method::lu ? index : matrix;
  }
  return method == Method::eig ? complex_type(matrix) : real_type(matrix);
}

Factors factorise_on_chip(const Factorisation& how, const ArrayRef& matrix, const ArrayRef& work,
                          PlanData& plan) {
  const auto number = [&] { return plan.temporary(index, {1, 1}); };
  FactoriseOnChip call{{}, how.method, how.depth, matrix, work, number(), number(), number()};
  if (how.method == Method::lu) {
    call.swaps = plan.temporary(index, {work.shape().rows, 1});
    call.row_scales = plan.temporary(real_type(work.type), {work.shape().rows, 2});
  }
  plan.add({routine_of(how.method), "one kernel scales, factorises and tests a small matrix"},
           call);
  return {
      .method = how.method,
      .left = work,
      .vector = call.swaps,
      .row_scales = call.row_scales,
      .unchecked = {call.non_finite, call.info, meaning_of_info(how.method, how.unless_definite)},
      .may_be_singular = true,
      .dependent = call.dependent};
}

// Returns V, from whichever method has run.
ArrayRef add_svd(Factorise call, PlanData& plan) {
  ArrayRef by_iteration = call.v_adjoint.value().flipped(adjoining);
  if (!plan.planning.allows_gpu_kernels() || call.n < least_columns_for_polar) {
    plan.add({Routine::svd}, call);
    return by_iteration;
  }
  const auto& [a, v, is_taken] = call.polar.emplace(Factorise::Polar{
      copy_to_temporary(call.a.array, call.type, plan), plan.temporary(call.type, {call.n, call.n}),
      plan.temporary(boolean, {1, 1})});
  plan.add({Routine::svd}, call);
  LoopBuilder loop(v.shape());
  loop.close(loop.builder.apply(Function::where, call.type,
                                {loop.load(is_taken), loop.load(v), loop.load(by_iteration)}),
             v, plan);
  return v;
}

Factors factorise_by_vendor(const Factorisation& how, const ArrayRef& matrix, PlanData& plan) {
  const Method method = how.method;
  const Shape shape = matrix.shape();
  check_solver_size(routine_of(method), shape);
  if (finds_hermitian_spectrum(method) && plan.planning.machine.quirks.syevd_has_a_limit &&
      shape.rows >= 1 << 15) {
    throw ShapeError(
        text("[eigh] ", shape, " is past cuSOLVER's limit of order 32,767, which CUDA 13 lifts"));
  }
  const Index k = std::min(shape.rows, shape.cols);
  Factors factors{method, matrix};
  // The CPU's plain loops look at a triangle many times faster than its interpreter does.
  const bool call_counts = plan.planning.machine.target == Target::cpu;
  const ArrayRef non_finite = call_counts ? plan.temporary(index, {1, 1})
                                          : count_and_clear_non_finite(method, matrix, plan);
  const ArrayRef info = plan.temporary(index, {1, 1});
  factors.unchecked = {non_finite, info, meaning_of_info(method, how.unless_definite)};
  factors.may_be_singular = true;
  factors.depth = method == Method::qr ? shape.rows : how.depth;
  if (method == Method::cholesky) {
    factors.matrix_diagonal = copy_to_temporary(matrix.diagonal(), matrix.type, plan);
  }
  // cuSOLVER's spectra are wrong for matrices near the bottom of their type's range.
  std::optional<ArrayRef> scale;
  if ((finds_singular_values(method) || finds_hermitian_spectrum(method)) &&
      plan.planning.machine.is_gpu()) {
    scale = find_scale(matrix, plan);
    rescale(Function::divide, matrix, *scale, plan);
  }
  const bool is_shifted = scale && method == Method::eigh;
  if (is_shifted) {
    add_number(device::eigh_shift, matrix.diagonal(), plan);
  }

  Factorise call{method, matrix.type,     shape.rows, shape.cols, as_blas_output(matrix).value(),
                 info,   plan.workspace()};
  if (call_counts) {
    call.non_finite = non_finite;
  }
  if (method != Method::cholesky) {
    factors.vector = call.vector = plan.temporary(type_of_vector(method, matrix.type), {k, 1});
  }
  if (method == Method::lu) {
    factors.row_scales = call.row_scales = plan.temporary(real_type(matrix.type), {k, 2});
  }
  if (method == Method::svd || method == Method::eig) {
    factors.left = call.u.emplace(plan.temporary(matrix.type, shape));
  }
  if (method == Method::svd) {
    call.v_adjoint = plan.temporary(matrix.type, {k, k});
    factors.right = add_svd(call, plan);
  } else if (method == Method::cholesky) {
    add_cholesky(call, plan);
  } else {
    plan.add({routine_of(method)}, call);
  }
  if (is_shifted) {
    add_number(-device::eigh_shift, factors.vector.value(), plan);
  }
  if (scale) {
    rescale(Function::multiply, factors.vector.value(), *scale, plan);
  }
  return factors;
}

}  // namespace

ArrayRef Factors::diagonal() const { return method == Method::diagonal ? left : left.diagonal(); }

bool fits_solver(Shape shape) { return shape.size() <= std::numeric_limits<int>::max(); }

void check_solver_size(Routine routine, Shape shape, std::string_view what) {
  if (routine != Routine::chol && !fits_solver(shape)) {
    throw ShapeError(text('[', routine, "] it needs ", what, ", and ", shape,
                          " is past the limit of 2^31 - 1 elements"));
  }
}

// A capture's smallest matrices have a kernel that takes in their neighbours too.
bool has_own_factorisation(Method method, ElementType type, Shape shape, const Planning& planning) {
  if (method <= Method::lu) {
    return fits_on_chip(type, shape.rows, planning) &&
           (planning.timing == Timing::now || shape.rows > largest_small_order);
  }
  return (method == Method::qr || finds_singular_values(method)) &&
         is_tall(type, shape, 0, planning);
}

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

Factors factorise(const Factorisation& how, const ArrayRef& matrix, const ArrayRef& work,
                  PlanData& plan) {
  if (!has_own_factorisation(how.method, work.type, work.shape(), plan.planning)) {
    return factorise_by_vendor(how, work, plan);
  }
  if (how.method <= Method::lu) {
    return factorise_on_chip(how, matrix, work, plan);
  }
  return how.method == Method::qr ? tall_qr(matrix, {}, work, plan)
                                  : tall_svd(how, matrix, work, plan);
}

Factors band_factors(Method method, const ArrayRef& storage, Index below) {
  const auto [rows, n, count] = storage.shape();
  const StructuredRef compact{
      {StorageScheme::band, method == Method::lu ? MatrixKind::general : MatrixKind::triangular},
      {{n, n}, {lower}, below, rows - 1 - below},
      storage};
  return {.method = method, .left = compact.looked_up(), .compact = compact};
}

Factors factorise_band(const Factorisation& how, const StructuredRef& matrix, PlanData& plan) {
  const Method method = how.method;
  const bool is_lu = method == Method::lu;
  const Index n = matrix.shape().rows;
  const Index below = matrix.form.below;
  const Index above = is_lu ? matrix.form.above : 0;
  const Index reach = is_lu ? below + above : 0;
  const ElementType type = matrix.storage.type;
  const ArrayRef read = matrix.storage.part({{below + 1 + above, n}, matrix.form.above - above});
  const Layout layout = Bandwidth{below, above}.layout_of_lu();
  FactoriseBand call{
      .diagonals = read.conjugated ? copy_to_temporary(read, type, plan) : read,
      .factors = {method, below, above, plan.temporary(type, {below + 1 + reach, n}, layout)},
      .non_finite = plan.temporary(index, {1, 1}),
      .info = plan.temporary(index, {1, 1}),
      .dependent = plan.temporary(index, {1, 1}),
      .scratch = plan.temporary(real_type(type), {device::pivot_scratch_reals, n})};
  if (is_lu) {
    call.swaps = plan.temporary(index, {n, 1});
    call.row_scales = plan.temporary(real_type(type), {n, 2});
  }
  plan.add({routine_of(method)}, call);
  Factors factors = band_factors(method, call.factors.storage, below);
  factors.vector = call.swaps;
  factors.row_scales = call.row_scales;
  factors.unchecked = {call.non_finite, call.info, meaning_of_info(method, how.unless_definite)};
  factors.may_be_singular = true;
  factors.dependent = call.dependent;
  return factors;
}

void rescale(Function how, const ArrayRef& array, const ArrayRef& scale, PlanData& plan) {
  LoopBuilder loop(array.shape());
  loop.close(loop.builder.apply(how, array.type, {loop.load(array), loop.load(scale)}), array,
             plan);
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
