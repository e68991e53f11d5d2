#include <lazuli/codegen/routines/solver/guards.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/shared/vendor_guards.cuh>

namespace lazuli::detail {
namespace {

Value binade_of(const ArrayRef& matrix, LoopBuilder& loop) {
  const Value size = loop.builder.apply(Function::abs, matrix.type, {loop.load(matrix)});
  return loop.builder.apply(Function::binade, real_type(matrix.type), {size});
}

// It returns a row.
ArrayRef largest_in_columns(ElementType type, Shape shape, const Emit& term, PlanData& plan) {
  ArrayRef largest = plan.temporary(type, {1, shape.cols});
  const Fold fold{shape, ReduceTo::per_col, largest.shape()};
  LoopBuilder loop(largest.shape());
  loop.close(loop.reduce(fold, {Reducer::max, fold.to, {Routine::check}}, type,
                         [&](LoopBuilder& terms) { return std::vector{term(terms)}; }),
             largest, plan);
  return largest;
}

double epsilon_of(ElementType type) { return is_double_precision(type) ? 0x1p-52 : 0x1p-23; }

// For each column, a rounding error of the largest element at (i, j) for which `counts` compares i
// and j. It is 0 only if the elements for which `suffices` does so are all zeros.
ArrayRef rounding_errors(const ArrayRef& matrix, Function counts, std::optional<Function> suffices,
                         PlanData& plan) {
  const ElementType real = real_type(matrix.type);
  const Shape shape{matrix.shape().rows, matrix.diagonal().shape().rows};
  // A column that is not zero gets at least this, whose square is normal.
  const double least = is_double_precision(real) ? 0x1p-100 : 0x1p-40;
  const auto term = [&](LoopBuilder& loop) {
    StageBuilder& with = loop.builder;
    const Value zero = with.number({0}, real);
    const Value size = with.apply(Function::abs, matrix.type, {loop.load(matrix.part({shape}))});
    const Value error = where_position(counts, with.multiply({epsilon_of(real)}, real, size), zero,
                                       shape, {}, loop);
    const Value unless_zero =
        with.apply(Function::where, real,
                   {with.apply(Function::equal, real, {size, zero}), zero,
                    with.apply(Function::max, real, {error, with.number({least}, real)})});
    return suffices ? where_position(*suffices, unless_zero, zero, shape, {}, loop) : unless_zero;
  };
  return largest_in_columns(real, shape, term, plan).transposed();
}

void add_to_diagonal(const ArrayRef& steps, const ArrayRef& matrix, PlanData& plan) {
  const ArrayRef diagonal = matrix.diagonal();
  LoopBuilder loop(diagonal.shape());
  loop.close(
      loop.builder.apply(Function::add, matrix.type, {loop.load(diagonal), loop.load(steps)}),
      diagonal, plan);
}

// It does for a QR what separate_columns does for an SVD. Heavy rows above the diagonal do not
// count, since they would swamp the light ones of a weighted fit.
ArrayRef separate_below_the_diagonal(const ArrayRef& matrix, PlanData& plan) {
  ArrayRef steps = rounding_errors(matrix, Function::greater, Function::greater_equal, plan);
  LoopBuilder loop(steps.shape());
  StageBuilder& with = loop.builder;
  const Value step = loop.load(steps);
  const Value is_zero =
      with.apply(Function::equal, steps.type, {step, with.number({0}, steps.type)});
  loop.close(with.apply(Function::where, steps.type,
                        {is_zero, with.number({epsilon_of(steps.type)}, steps.type), step}),
             steps, plan);
  add_to_diagonal(steps, matrix, plan);
  return steps;
}

// A pivot that is little more than its step was 0, which the test for a singular matrix has to see.
void clear_pivots(const ArrayRef& pivots, const ArrayRef& steps, PlanData& plan) {
  LoopBuilder loop(pivots.shape());
  StageBuilder& with = loop.builder;
  const Value pivot = loop.load(pivots);
  const Value is_lost = with.apply(Function::less, steps.type,
                                   {with.apply(Function::abs, pivots.type, {pivot}),
                                    with.multiply({2}, steps.type, loop.load(steps))});
  loop.close(
      with.apply(Function::where, pivots.type, {is_lost, with.number({0}, pivots.type), pivot}),
      pivots, plan);
}

void unscale_triangle(const ArrayRef& factors, const ArrayRef& scales, PlanData& plan) {
  const ArrayRef top = factors.part({{factors.diagonal().shape().rows, factors.shape().cols}});
  LoopBuilder loop(top.shape());
  const Value stored = loop.load(top);
  const Value of_r = loop.builder.apply(Function::multiply, top.type, {stored, loop.load(scales)});
  loop.close(where_position(holds(upper), of_r, stored, top.shape(), {}, loop), top, plan);
}

}  // namespace

void rescale(Function how, const ArrayRef& array, const ArrayRef& scale, PlanData& plan) {
  LoopBuilder loop(array.shape());
  loop.close(loop.builder.apply(how, array.type, {loop.load(array), loop.load(scale)}), array,
             plan);
}

Guards add_guards(const Factorisation& how, const ArrayRef& matrix, PlanData& plan) {
  const ElementType real = real_type(matrix.type);
  const auto binades = [&](LoopBuilder& loop) { return binade_of(matrix, loop); };
  const bool is_spectrum =
      finds_singular_values(how.method) || finds_hermitian_spectrum(how.method);
  const bool is_long_qr = how.method == Method::qr && matrix.shape().rows >= least_rows_to_separate;
  Guards guards;
  if (!plan.planning.machine.is_gpu() || (!is_spectrum && !is_long_qr)) {
    return guards;
  }
  guards.scales = is_spectrum ? add_reduction({Routine::check}, Reducer::max, real, matrix.shape(),
                                              binades, plan)
                              : largest_in_columns(real, matrix.shape(), binades, plan);
  rescale(Function::divide, matrix, *guards.scales, plan);
  if (how.method == Method::eigh) {
    add_number(device::eigh_shift, matrix.diagonal(), plan);
  }
  // A QR that only solves needs no separation, because the solve refuses equal columns.
  if (is_long_qr && how.use == Factorisation::Use::kept) {
    guards.steps = separate_below_the_diagonal(matrix, plan);
  }
  return guards;
}

void undo(const Guards& guards, const Factors& factors, PlanData& plan) {
  if (!guards.scales) {
    return;
  }
  if (guards.steps) {
    clear_pivots(factors.diagonal(), *guards.steps, plan);
  }
  if (factors.method == Method::qr) {
    return unscale_triangle(factors.left, *guards.scales, plan);
  }
  if (factors.method == Method::eigh) {
    add_number(-device::eigh_shift, factors.vector.value(), plan);
  }
  rescale(Function::multiply, factors.vector.value(), *guards.scales, plan);
}

void separate_columns(const ArrayRef& matrix, PlanData& plan) {
  add_to_diagonal(rounding_errors(matrix, Function::not_equal, {}, plan), matrix, plan);
}

}  // namespace lazuli::detail
