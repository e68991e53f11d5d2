#include <lazuli/codegen/routines/solver/factorise.hpp>

#include <lazuli/codegen/routines/solver/halves.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/eigh_shift.cuh>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <limits>

namespace lazuli::detail {
namespace {

using enum ElementType;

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
  const ElementType type = type_for_polar(call.type, plan.planning);
  const auto room_for = [&](const ArrayRef& own) {
    return type == call.type ? own : plan.temporary(in_precision(type, own.type), own.shape());
  };
  const ArrayRef& u = call.u.value();
  const ArrayRef& values = call.vector.value();
  const Factorise::Polar& polar = call.polar.emplace(
      Factorise::Polar{copy_to_temporary(call.a.array, type, plan), room_for(u), room_for(values),
                       plan.temporary(type, {call.n, call.n}), plan.temporary(boolean, {1, 1})});
  plan.add({Routine::svd}, call);
  const auto choose = [&](const ArrayRef& by_polar, const ArrayRef& otherwise, const ArrayRef& to) {
    LoopBuilder loop(to.shape());
    const Value rounded = loop.builder.convert(loop.load(by_polar), to.type);
    loop.close(loop.builder.apply(Function::where, to.type,
                                  {loop.load(polar.is_taken), rounded, loop.load(otherwise)}),
               to, plan);
  };
  if (type != call.type) {
    choose(polar.u, u, u);
    choose(polar.values, values, values);
  }
  ArrayRef v = plan.temporary(call.type, polar.v.shape());
  choose(polar.v, by_iteration, v);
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
  factors.depth = method == Method::qr ? std::max(shape.rows, how.depth) : how.depth;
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
  return method == Method::qr
             ? is_tall(type, shape, 0, planning)
             : finds_singular_values(method) && suits_tall_svd(type, shape, planning);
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

}  // namespace lazuli::detail
