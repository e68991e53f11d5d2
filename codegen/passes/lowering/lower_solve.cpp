// Inverses become solves. A matrix is factorised once, however often and however flipped it is
// used.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

const char* in_words(Method method) {
  constexpr std::array words{"division", "substitution", "Cholesky", "LU", "QR"};
  return words.at(static_cast<std::size_t>(method));
}

}  // namespace

Factors Lowering::triangular_factors(NodeId matrix) {
  const TreeNode& node = statement_[matrix];
  Triangular form{statement_.triangle_of(matrix).value()};
  const bool is_band = statement_.is_mostly_zeros(matrix);
  if (!node.is_wrapper() && !is_band) {
    return {.method = Method::triangular, .left = stored(matrix), .form = form};
  }
  const StructuredRef wrapped = compacted(matrix);
  form.diag = wrapped.form.half.diag;
  if (wrapped.kind.is_mask()) {
    return {.method = Method::triangular, .left = storage_of(matrix).first, .form = form};
  }
  return {
      .method = Method::triangular, .left = wrapped.looked_up(), .form = form, .compact = wrapped};
}

// `spare` may take the matrix and its factors.
Factors Lowering::new_factors(NodeId matrix, Method method, std::optional<ArrayRef>& spare) {
  const TreeNode& node = statement_[matrix];
  if (method == Method::diagonal) {
    Factors factors{method, stored_diagonal(matrix)};
    examine(factors, plan_);
    return factors;
  }
  if (method == Method::triangular) {
    Factors factors = triangular_factors(matrix);
    examine(factors, plan_);
    return factors;
  }
  // cuSOLVER's SVD takes no wide matrix, and A' = U s V.h() gives A = conj(V) s conj(U).h().
  const Shape shape = statement_.shape_of(matrix);
  if (statement_.holds_compact_matrix(matrix)) {
    check_solver_size(routine_of(method), shape,
                      "a dense copy of a sparse, banded or packed matrix");
  }
  const Flip turn{.transposed = method == Method::svd && shape.rows < shape.cols};
  const ArrayRef work =
      method == Method::svd
          ? plan_.temporary(node.type, turn.transposed ? shape.transposed() : shape)
          : room_for(node.type, shape, spare);
  compute_in_one_pass(matrix, work.flipped(turn), {Routine::fused}, work.flipped(turn));
  const bool is_inferred = !node.is_definite && statement_.root().operation != Operation::piece;
  Factors factors =
      factorise(method, work, is_inferred ? Cause::singular : Cause::indefinite, plan_);
  if (node.operation == Operation::product) {
    factors.depth = statement_.shape_of(node.child[0]).cols;
  }
  if (turn.transposed) {
    const ArrayRef u = factors.right.value().flipped({.conjugated = true});
    factors.right = std::exchange(factors.left, u).flipped({.conjugated = true});
  }
  return factors;
}

// The factors of the matrix at `id`, or of a flip of it if those are there already.
Inverse Lowering::factored(NodeId matrix, Method method, Need need) {
  const Keys keys = keys_of(matrix);
  for (const Flip flip : all_flips) {
    if (Factors* factors = shared_.find(keys[flip], method)) {
      if (method >= Method::cholesky && factored_.insert(matrix).second) {
        plan_.note(Rewrite::Kind::sharing,
                   text("one ", in_words(method), " factorisation of a ",
                        statement_.shape_of(matrix), " matrix serves again"));
      }
      check(*factors, need, plan_);
      return {*factors, flip};
    }
  }
  factored_.insert(matrix);
  std::optional<ArrayRef> none;
  Factors& factors = shared_.add(keys.own(), new_factors(matrix, method, none));
  check(factors, need, plan_);
  return {factors, {}};
}

// The factors that are the children of the node.
Factors& Lowering::kept_factors(NodeId id, Method method) {
  const TreeNode& node = statement_[id];
  // Not the key of the array itself, which may be factorised in its turn.
  const Key key = -1 - keys_of(node.children().back()).own();
  if (Factors* factors = shared_.find(key, method)) {
    return *factors;
  }
  Factors factors{method, stored(node.child[0])};
  if (method != Method::cholesky) {
    factors.vector = stored(node.child[1]);
  }
  const NodeId verdict = node.children().back();
  if (node.operation == Operation::kept_inverse &&
      !statement_.argument<const Region*>(verdict)->is_known_zero()) {
    factors.dependent = stored(verdict);
    factors.may_be_singular = true;
  }
  return shared_.add(key, factors);
}

Inverse Lowering::inverse_at(NodeId id, Root root) {
  const TreeNode& node = statement_[id];
  const auto of_child = [&]() -> Inverse {
    if (node.operation == Operation::inverse) {
      return factored(node.child[0], numbering_.method_for(statement_, node.child[0]),
                      Need::inverse);
    }
    Factors& factors = kept_factors(id, node.made.method);
    check(factors, Need::inverse, plan_);
    return {factors, {}};
  };
  Inverse inverse = of_child();
  inverse.flip = inverse.flip * node.flip;
  if (node.operation == Operation::inverse) {
    plan_.note(Rewrite::Kind::solve,
               text("a ", statement_.shape_of(node.child[0]), " matrix is solved by ",
                    in_words(inverse.factors.method)));
  }
  if (root != Root::whole) {
    inverse.factors.method = Method::triangular;
    inverse.flip = Flip{.conjugated = inverse.flip.conjugated != inverse.flip.transposed} *
                   (root == Root::left ? adjoining : Flip{});
  }
  return inverse;
}

// Writes a solve's right side. If the factorisation has failed, NaN there spoils all that follows.
void Lowering::fill_right_side(const Multiplicand& side, const Factors& factors,
                               const ArrayRef& work) {
  Multiplicand source = side;
  if (side.structure == FactorKind::inverse) {
    source = {side.shape, side.type, formed(side, work)};
  } else if (const auto* pending = std::get_if<Pending>(&side.source)) {
    const Multiplication& product = **pending;
    source = {side.shape, work.type, work};
    if (!product.is_solve()) {
      multiply(product, work);
    } else {
      source.source = solved(product, work);
      const std::optional<ArrayRef>& earlier = product.inverse().factors.failed;
      if (earlier && factors.failed && earlier->address == factors.failed->address) {
        return copy(placed(source), work, plan_);
      }
    }
  }
  LoopBuilder loop(work.shape(), {Routine::copy}, std::nullopt, work);
  const Value value = loop.builder.convert(emit(source, loop), work.type);
  loop.close(unless_failed(factors.failed, value, loop), work, plan_);
}

// a*b, where one is an inverse. The result is in `room` if the solve can work there.
ArrayRef Lowering::solved(const Multiplication& product, const std::optional<ArrayRef>& room) {
  const bool is_left = product.a.structure == FactorKind::inverse;
  const Multiplicand& side = is_left ? product.b : product.a;
  const Flip turn{.transposed = !is_left};
  Inverse inverse = product.inverse();
  inverse.flip = inverse.flip * turn;

  const ElementType type = computed_type(product.type);
  const Shape given = is_left ? side.shape : side.shape.transposed();
  const Shape shape{inverse.factors.left.shape().rows, given.cols};
  const auto suits = [&](const ArrayRef& ref) {
    return ref.type == type && ref.shape() == shape && inverse.can_work_in(ref);
  };
  const bool turns = !is_left && inverse.factors.method <= Method::cholesky && shape.cols > 1;
  const ArrayRef work = room && suits(room->flipped(turn))
                            ? room->flipped(turn)
                            : plan_.temporary(type, shape, turns ? row_major : col_major);
  fill_right_side(side, inverse.factors, work.part({given}).flipped(turn));
  return solve_in_place(inverse, work, plan_).flipped(turn);
}

// inv(A) = inv(A)*I
ArrayRef Lowering::formed(const Multiplicand& inverse, const std::optional<ArrayRef>& room) {
  return solved({Coefficient{}, inverse, identity(inverse.shape.cols, inverse.type), inverse.type},
                room);
}

}  // namespace lazuli::detail
