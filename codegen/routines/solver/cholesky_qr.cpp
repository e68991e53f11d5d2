#include <lazuli/codegen/routines/solver/cholesky_qr.hpp>

#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/routines/solver/multiply.hpp>
#include <lazuli/codegen/routines/solver/tall.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/solving.hpp>

namespace lazuli::detail {
namespace {

// Up to this condition number, one round leaves a float R its digits, and Q so nearly orthogonal
// that a second round finishes it in double too.
constexpr double largest_condition = 0x1p20;
// A column whose sum of squares is less has lost digits to underflow.
constexpr double least_sum_of_squares = 0x1p-900;

// A sketch stretches every direction by a factor of about 1 ± sqrt(1/8), so the squares of the
// inverse add up to about 8n/7. One round finishes a matrix that is so nearly orthogonal.
constexpr Index sketched_rows_for_a_column = 8;
double largest_sketched_condition(Index n) { return std::sqrt(1.25 * static_cast<double>(n) + 8); }

// R beside R.h()\A.h()*B, from the columns of A beside those of B.
struct Round {
  Round(const ArrayRef& columns, Index n, PlanData& plan)
      : all(plan.temporary(columns.type, {n, columns.shape().cols})),
        r(all.part({{n, n}})),
        info(plan.temporary(ElementType::index, {1, 1})) {
    const ArrayRef gram = plan.temporary(r.type, all.shape());
    multiply(columns.part({{columns.shape().rows, n}}).flipped(adjoining), columns, gram, plan);
    const ArrayRef lower_factor = gram.part({{n, n}});
    squares = copy_to_temporary(lower_factor.diagonal(), r.type, plan);
    fill(info, 0, plan);  // the vendor writes only its low half
    plan.add({Routine::chol},
             Factorise{Method::cholesky, r.type, n, n, as_blas_output(lower_factor).value(), info,
                       plan.workspace()});
    LoopBuilder loop(r.shape());
    loop.close(
        triangle_of(loop.load(lower_factor.flipped(adjoining)), {upper}, r.shape(), {}, loop), r,
        plan);
    if (const Window beside{{n, all.shape().cols - n}, 0, n}; !beside.shape.empty()) {
      solve_triangular(lower_factor, {lower}, gram.part(beside), plan);
      copy(gram.part(beside), all.part(beside), plan);
    }
  }

  ArrayRef all;
  ArrayRef r;
  ArrayRef info;
  ArrayRef squares;  // of A's columns
};

ArrayRef inverse_of(const ArrayRef& r, PlanData& plan) {
  ArrayRef inverse = plan.temporary(r.type, r.shape());
  LoopBuilder identity(r.shape());
  identity.close(identity_element(r.shape(), r.type, identity), inverse, plan);
  solve_triangular(r, {upper}, inverse, plan);
  return inverse;
}

// With its columns scaled to a norm of 1, A's condition number is about the norm of inv(R).
// Whatever is not finite makes that NaN.
ArrayRef has_succeeded(const Round& round, const ArrayRef& inverse, double largest,
                       PlanData& plan) {
  constexpr ElementType real = ElementType::float64;
  const Shape shape = inverse.shape();
  const ElementType type = inverse.type;
  const auto scaled = [&](LoopBuilder& loop) {
    StageBuilder& with = loop.builder;
    const Value squares =
        with.apply(Function::abs, type, {loop.load(round.squares.repeated_over(shape))});
    const Value norm = with.apply(
        Function::sqrt, real,
        {with.apply(Function::add, real, {squares, with.number({least_sum_of_squares}, real)})});
    return with.apply(Function::multiply, real,
                      {norm, with.apply(Function::abs, type, {loop.load(inverse)})});
  };
  const ArrayRef condition =
      add_reduction({Routine::check}, Reducer::norm, real, shape, scaled, plan);
  ArrayRef verdict = plan.temporary(ElementType::boolean, {1, 1});
  LoopBuilder loop(verdict.shape(), {Routine::check});
  StageBuilder& with = loop.builder;
  const Value limit =
      with.apply(Function::where, real,
                 {loop.load(round.info), with.number({0}, real), with.number({largest}, real)});
  loop.close(with.apply(Function::less, real, {loop.load(condition), limit}), verdict, plan);
  return verdict;
}

// Row i of the sketch is the sum of rows i, i + k, i + 2k and so on, with random signs. It has
// nearly the R of the whole matrix, however ill-conditioned that is, unless a few rows decide it.
ArrayRef sketch_of(const ArrayRef& a, const ArrayRef& is_unneeded, PlanData& plan) {
  constexpr ElementType index = ElementType::index;
  const auto [m, n, count] = a.shape();
  const Index k = sketched_rows_for_a_column * n;
  const ArrayRef sketch = plan.temporary(a.type, {k * n, 1});
  const Fold fold{{k * n, device::divide_up(m, k)}, ReduceTo::per_row, sketch.shape()};
  LoopBuilder loop(sketch.shape());
  const auto term = [&](LoopBuilder& terms) {
    StageBuilder& with = terms.builder;
    const auto [col, i] = with.divided(with.load(ArrayRef::counter(fold.terms, 0, 1, 0)), k);
    const Value row =
        with.apply(Function::add, index, {i, with.load(ArrayRef::counter(fold.terms, 0, 0, k))});
    // Nothing is read outside the matrix.
    const Value read =
        with.apply(Function::where, index, {with.load(is_unneeded), with.whole_number(-1), row});
    const Value element = with.gather(a, {read, col});
    const Value bit =
        with.apply(Function::random_bits, index, {with.whole_number(1), row, with.whole_number(1)});
    return std::vector{with.apply(Function::where, a.type,
                                  {bit, element, with.apply(Function::negate, a.type, {element})})};
  };
  loop.close(loop.reduce(fold, {Reducer::sum, fold.to, {Routine::qr}}, a.type, term), sketch, plan);
  return sketch.reshaped({k, n});
}

// Unless the first round has succeeded, its R becomes that of a sketch.
void replace_by_sketch(const ArrayRef& r, const ArrayRef& a, const ArrayRef& has_succeeded,
                       PlanData& plan) {
  TallQr call = tall_qr_call(sketch_of(a, has_succeeded, plan), {}, {}, plan);
  call.is_done = has_succeeded;
  plan.add({Routine::qr}, call);
  LoopBuilder loop(r.shape());
  const Value sketched =
      triangle_of(loop.load(call.r.part({r.shape()})), {upper}, r.shape(), {}, loop);
  loop.close(loop.builder.apply(Function::where, r.type,
                                {loop.load(has_succeeded), loop.load(r), sketched}),
             r, plan);
}

}  // namespace

ArrayRef try_cholesky_qr(const TallQr& call, PlanData& plan) {
  const auto [m, n, count] = call.a.shape();
  const ElementType wide = in_precision(ElementType::float64, call.a.type);
  const ArrayRef columns = plan.temporary(wide, {m, call.columns()});
  ArrayRef q = columns.part({{m, n}});
  const auto multiply_q = [&](const ArrayRef& by) {
    const ArrayRef old = std::exchange(q, plan.temporary(wide, q.shape()));
    multiply(old, by, q, plan);
  };
  copy(call.a, q, plan);
  if (call.b) {
    copy(*call.b, columns.part({call.b->shape(), 0, n}), plan);
  }
  const Round first(columns, n, plan);
  const ArrayRef inverse = inverse_of(first.r, plan);
  ArrayRef is_done = has_succeeded(first, inverse, largest_condition, plan);
  const bool has_sketch = suits_sketch(call.a.type, call.a.shape());
  if (has_sketch) {
    replace_by_sketch(first.r, q, is_done, plan);
  }
  ArrayRef result = first.all;
  if (call.q || call.a.type == wide) {
    // A product with the inverse is far faster than substitution, but its errors grow with the
    // condition number. Float leaves room for those.
    call.a.type == wide ? solve_triangular(first.r.transposed(), {lower}, q.transposed(), plan)
                        : multiply_q(inverse);
    const Round second(call.b ? columns : q, n, plan);
    if (has_sketch) {
      is_done =
          has_succeeded(second, inverse_of(second.r, plan), largest_sketched_condition(n), plan);
    }
    result = copy_to_temporary(second.all, wide, plan);
    multiply(second.r, first.r, result.part({{n, n}}), plan);
    if (call.q) {
      multiply_q(inverse_of(second.r, plan));
      LoopBuilder loop(q.shape());
      const Value rounded = loop.builder.convert(loop.load(q), call.a.type);
      loop.close(loop.builder.apply(Function::where, call.a.type,
                                    {loop.load(is_done), rounded, loop.load(call.a)}),
                 *call.q, plan);
    }
  }
  copy(result, call.r.part({result.shape()}), plan);
  fill(call.r.part({{1, call.columns()}, n}), 1, plan);
  return is_done;
}

}  // namespace lazuli::detail
