#include <lazuli/codegen/routines/solver/factorise.hpp>

#include <lazuli/codegen/routines/solver/guards.hpp>
#include <lazuli/codegen/routines/solver/halves.hpp>
#include <lazuli/codegen/routines/solver/svd.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/spectra.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <limits>

namespace lazuli::detail {
namespace {

using enum ElementType;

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

// It works in `left`, and sets the other factors.
void add_vendor_call(Factors& factors, const std::optional<ArrayRef>& non_finite, PlanData& plan) {
  const Method method = factors.method;
  const ArrayRef matrix = factors.left;
  const auto [m, n, count] = matrix.shape();
  const Index k = std::min(m, n);
  Factorise call{method,
                 matrix.type,
                 m,
                 n,
                 as_blas_output(matrix).value(),
                 factors.unchecked.info.value(),
                 plan.workspace()};
  call.non_finite = non_finite;
  if (method == Method::cholesky) {
    return add_cholesky(call, plan);
  }
  factors.vector = call.vector = plan.temporary(type_of_vector(method, matrix.type), {k, 1});
  if (method == Method::lu) {
    factors.row_scales = call.row_scales = plan.temporary(real_type(matrix.type), {k, 2});
  }
  if (method == Method::svd || method == Method::eig) {
    factors.left = call.u.emplace(plan.temporary(matrix.type, {m, n}));
  }
  if (method == Method::svd) {
    factors.right = call.v_adjoint.emplace(plan.temporary(matrix.type, {k, k})).flipped(adjoining);
  }
  if (finds_singular_values(method) && plan.planning.machine.is_gpu()) {
    return add_gesvd(call, plan);
  }
  plan.add({routine_of(method)}, call);
}

Factors factorise_in_place(const Factorisation& how, const ArrayRef& matrix, PlanData& plan) {
  const Method method = how.method;
  const Shape shape = matrix.shape();
  check_solver_size(routine_of(method), shape);
  if (finds_hermitian_spectrum(method) && plan.planning.machine.quirks.syevd_has_a_limit &&
      shape.rows >= 1 << 15) {
    throw ShapeError(
        text("[eigh] ", shape, " is past cuSOLVER's limit of order 32,767, which CUDA 13 lifts"));
  }
  Factors factors{method, matrix};
  // The CPU's plain loops look at a triangle many times faster than its interpreter does.
  const bool call_counts = plan.planning.machine.target == Target::cpu;
  const ArrayRef non_finite = call_counts ? plan.temporary(index, {1, 1})
                                          : count_and_clear_non_finite(method, matrix, plan);
  const ArrayRef info = plan.temporary(index, {1, 1});
  factors.unchecked = {non_finite, info, meaning_of_info(method, how.unless_definite)};
  factors.may_be_singular = true;
  factors.depth = method == Method::qr ? std::max(shape.rows, how.depth) : how.depth;
  if (method == Method::cholesky) {
    factors.matrix_diagonal = copy_to_temporary(matrix.diagonal(), matrix.type, plan);
  }
  const Guards guards = add_guards(how, matrix, plan);
  if (method == Method::svd && has_own_svd(matrix.type, shape, plan.planning)) {
    const SvdFactors found = plan_svd(matrix, info, plan);
    std::tie(factors.left, factors.vector, factors.right) =
        std::tie(found.u, found.values, found.v);
  } else {
    add_vendor_call(factors, call_counts ? std::optional(non_finite) : std::nullopt, plan);
  }
  undo(guards, factors, plan);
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
  return method == Method::qr
             ? is_tall(type, shape, 0, planning)
             : finds_singular_values(method) && suits_tall_svd(type, shape, planning);
}

Factors factorise(const Factorisation& how, const ArrayRef& matrix, const ArrayRef& work,
                  PlanData& plan) {
  if (!has_own_factorisation(how.method, work.type, work.shape(), plan.planning)) {
    return factorise_in_place(how, work, plan);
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

}  // namespace lazuli::detail
