// Emits factorisations, the solves with them, and what is read off them.
#include <lazuli/codegen/passes/emit/emitter.hpp>
#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/routines/solver/thin_qr.hpp>

namespace lazuli::detail {
namespace {

Factors triangular_factors(Expr matrix, Triangle triangle, Emitter& emitter) {
  if (!matrix.is(Operation::wrap)) {
    return {.method = Method::triangular, .left = emitter.emit_array(matrix), .form = {triangle}};
  }
  const StructuredRef wrapped = emitter.emit_structured(matrix);
  const Triangular form{triangle, wrapped.form.half.diag};
  if (wrapped.kind.is_mask()) {
    return {.method = Method::triangular, .left = wrapped.triangle().first, .form = form};
  }
  return {
      .method = Method::triangular, .left = wrapped.looked_up(), .form = form, .compact = wrapped};
}

// The spare may take the matrix and its factors.
Factors decomposed(Expr matrix, ElementType type, const Factorisation& how, Spare& spare,
                   Emitter& emitter) {
  const Shape shape = matrix.shape();
  // cuSOLVER's SVD takes no wide matrix, and A' = U s V.h() gives A = conj(V) s conj(U).h().
  const Flip flip{.transposed = finds_singular_values(how.method) && shape.rows < shape.cols};
  const ArrayRef work =
      leaves_factors_in_place(how.method)
          ? emitter.room_for(type, shape, spare)
          : emitter.plan.temporary(type, flip.transposed ? shape.transposed() : shape);
  ArrayRef given = work.flipped(flip);
  if (has_own_factorisation(how.method, type, work.shape(), emitter.plan.planning)) {
    given = emitter.emit_plain_array(matrix, type, given);
  } else {
    emitter.emit_loop(matrix, given, {Routine::fused}, given);
  }
  Factors factors = factorise(how, given.flipped(flip), work, emitter.plan);
  if (flip.transposed && factors.right) {
    const ArrayRef u = factors.right.value().flipped({.conjugated = true});
    factors.right = std::exchange(factors.left, u).flipped({.conjugated = true});
  }
  if (how.use == Factorisation::Use::kept && how.method <= Method::qr) {
    dependent_column(factors, emitter.plan);  // which is kept with them, and ready before the wait
  }
  return factors;
}

// The children of x are the arrays that an earlier statement has kept. If it is a band, that and an
// empty array come first. Those that its method does not fill are empty.
Factors kept_factors(Expr x, Method method, Emitter& emitter) {
  const Wrapper* band = wrapper_of(x[0]);
  const auto kept = [&, first = band != nullptr ? 2 : 0](std::size_t k) -> std::optional<ArrayRef> {
    return x[first + k].shape().empty() ? std::nullopt
                                        : std::optional(emitter.emit_array(x[first + k]));
  };
  Factors factors = band != nullptr ? band_factors(method, kept(0).value(), band->form.below)
                                    : Factors{method, emitter.emit_array(x[0])};
  if (method != Method::cholesky) {
    factors.vector = kept(1);
    (method == Method::lu ? factors.row_scales : factors.right) = kept(2);
  }
  if (const Expr verdict = x->children.back();
      x.is(Operation::kept_inverse) && !verdict.get<Load>().is_known_zero) {
    factors.dependent = emitter.emit_array(verdict);
    factors.may_be_singular = true;
  }
  return factors;
}

const Factors& checked_factors(Expr x, Need need, Emitter& emitter, Spare& spare) {
  Factors& factors = emitter.emit_factors(x, spare);
  check(factors, need, emitter.plan);
  return factors;
}

Inverse emit_inverse(Expr x, Emitter& emitter) {
  if (x.is(Operation::inverse_root)) {
    Inverse root{emit_inverse(x[0], emitter).factors, x.flip()};
    root.factors.method = Method::triangular;
    return root;
  }
  Spare none;
  return {checked_factors(x.is(Operation::kept_inverse) ? x : x[0], Need::inverse, emitter, none),
          x.flip()};
}

// Whether b is the result of a solve that a failure of these factors has spoilt already.
bool is_spoilt_with(Expr inverse, Expr b) {
  if (!b.is(Operation::stored) || !b[0].is(Operation::matmul)) {
    return false;
  }
  return factors_behind(from_the_left(b[0]).inverse) == factors_behind(inverse);
}

// If the factorisation has failed, NaN in the right side spoils all that follows.
void emit_right_side(const std::optional<Expr>& b, const std::optional<ArrayRef>& failed,
                     const ArrayRef& work, Emitter& emitter) {
  LoopBuilder loop(work.shape(), {Routine::copy});
  Spare spare = work;
  const bool is_identity = !b || kind_of(*b) == FactorKind::identity;
  const Value value =
      loop.builder.convert(is_identity ? identity_element(work.shape(), work.type, loop)
                                       : emit_element(*b, loop, spare, emitter),
                           work.type);
  loop.close(unless_failed(failed, value, loop), work, emitter.plan);
}

std::optional<ArrayRef> part_of(const Factors& factors, FactorPart part) {
  switch (part) {
    case FactorPart::left:
      break;
    case FactorPart::vector:
      return factors.vector;
    case FactorPart::right:
      return factors.right;
    case FactorPart::dependent:
      return factors.dependent;
    case FactorPart::row_scales:
      return factors.row_scales;
    case FactorPart::pivots:
      return factors.pivots;
  }
  return factors.compact ? factors.compact->storage : factors.left;
}

}  // namespace

Factors emit_new_factors(Expr x, Spare& spare, Emitter& emitter) {
  if (x.is(Operation::kept_inverse)) {
    return kept_factors(x, x.get<Method>(), emitter);
  }
  const auto& how = x.get<Factorisation>();
  if (x.rank() == Rank::batch) {
    return factorise_members(how.method, emitter.emit_array(x[0]), emitter.plan);
  }
  if (how.scheme == StorageScheme::band &&
      (how.use == Factorisation::Use::kept || !emitter.plan.planning.machine.is_gpu())) {
    return factorise_band(how, emitter.emit_structured(x[0]), emitter.plan);
  }
  if (how.method >= Method::cholesky) {
    return decomposed(x[0], x->type, how, spare, emitter);
  }
  Factors factors = how.method == Method::diagonal
                        ? Factors{how.method, emitter.emit_array(x[0])}
                        : triangular_factors(x[0], how.triangle, emitter);
  examine(factors, emitter.plan);
  return factors;
}

LeftSolve from_the_left(Expr x) {
  if (!x.is(Operation::matmul)) {
    return {x, {}, {}};
  }
  return kind_of(x[0]) == FactorKind::inverse ? LeftSolve{x[0], x[1], {}}
                                              : LeftSolve{x[1], x[0], transposing};
}

ArrayRef emit_solve(Expr x, const Spare& room, Emitter& emitter) {
  if (const std::optional<ArrayRef> solution = emit_whole_solve(x, room, emitter)) {
    return *solution;
  }
  const auto [inverted, b, flip] = from_the_left(x);
  const bool is_left = !flip.transposed;
  Inverse inverse = emit_inverse(inverted, emitter);
  inverse.flip = inverse.flip * flip;

  const ElementType type = computed_type(x->type);
  const Shape given = b ? b->shape() : Shape{x.shape().cols, x.shape().cols};
  const Shape shape{inverse.factors.left.shape().rows, is_left ? given.cols : given.rows};
  const auto suits = [&](const ArrayRef& array) {
    return array.type == type && array.shape() == shape && inverse.can_work_in(array);
  };
  const bool goes_by_rows =
      !is_left && inverse.factors.method <= Method::cholesky && shape.cols > 1;
  const ArrayRef work =
      room && suits(room->flipped(flip))
          ? room->flipped(flip)
          : emitter.plan.temporary(type, shape, goes_by_rows ? row_major : col_major);
  emit_right_side(b, b && is_spoilt_with(inverted, *b) ? std::nullopt : inverse.factors.failed,
                  work.flipped(flip).part({given}), emitter);
  return solve_in_place(inverse, work, emitter.plan).flipped(flip);
}

void emit_orthogonal_factor(Expr x, const ArrayRef& target, Emitter& emitter) {
  form_q(kept_factors(x, Method::qr, emitter), target, emitter.plan);
}

Value emit_piece(Expr x, LoopBuilder& loop, Spare& spare, Emitter& emitter) {
  const auto [method, part, scheme] = x.get<PieceOf>();
  const Factors& factors = checked_factors(
      x[0], method == Method::diagonal ? Need::inverse : Need::factors, emitter, spare);
  const Value piece = loop.load(part_of(factors, part).value());
  if (part == FactorPart::dependent && factors.failed) {
    // The failure is thrown once, and later solves just give NaN.
    StageBuilder& builder = loop.builder;
    return builder.apply(Function::where, x->type,
                         {builder.load(*factors.failed), builder.number({0}, x->type), piece});
  }
  return unless_failed(factors.failed, piece, loop);
}

Value emit_pivot_term(Expr x, LoopBuilder& loop, Emitter& emitter) {
  Factors& factors = emitter.emit_pivots(x[0]);
  check(factors, Need::factors, emitter.plan);
  const bool takes_log = x.get<Operation>() == Operation::logdet;
  StageBuilder& builder = loop.builder;
  if (factors.form.diag == Diag::unit) {
    return unless_failed(factors.failed, builder.number({takes_log ? 0.0 : 1.0}, x->type), loop);
  }
  const ArrayRef pivots = factors.diagonal().flipped({.conjugated = x[0].flip().conjugated});
  const auto apply = [&](Function function, std::vector<Value> operands) {
    return builder.apply(function, pivots.type, std::move(operands));
  };
  Value pivot = loop.load(pivots);
  if (x.get<Operation>() == Operation::sign_of_det) {
    const Value size = apply(Function::abs, {pivot});
    pivot = apply(Function::where, {pivot, apply(Function::divide, {pivot, size}), pivot});
  } else if (factors.row_scales) {
    const ArrayRef exchanged = factors.row_scales->part({pivots.shape(), 0, 1});
    pivot = apply(Function::multiply, {pivot, loop.load(exchanged)});
  }
  if (takes_log) {
    pivot = apply(Function::log, {apply(Function::abs, {pivot})});
  } else if (factors.method == Method::lu) {
    const Value stays = builder.apply(
        Function::equal, ElementType::index,
        {loop.load(factors.vector.value()), loop.load(ArrayRef::counter(pivots.shape(), 1, 1, 0))});
    pivot = apply(Function::where, {stays, pivot, apply(Function::negate, {pivot})});
  }
  if (factors.method == Method::cholesky) {
    pivot = apply(takes_log ? Function::add : Function::multiply, {pivot, pivot});
  }
  return unless_failed(factors.failed, pivot, loop);
}

}  // namespace lazuli::detail
