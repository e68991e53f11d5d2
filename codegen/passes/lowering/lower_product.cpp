// alpha*A*B*... + C, in any order of terms and coefficients, ends in one BLAS call.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/core/text.hpp>

#include <utility>

namespace lazuli::detail {

void Lowering::compute_product(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  const auto side = statement_.schedule().product_side(id);
  const NodeId product_id = side ? node.child[*side] : id;

  if (const auto reason = reason_to_fuse_outer(product_id)) {
    return compute_in_one_pass(id, target, {Routine::ger, *reason}, spare_room(target));
  }
  if (try_rank_2k(id, target)) {
    return;
  }
  if (needs_a_pass(product_id, target, side ? Beta::nonzero : Beta::zero)) {
    return compute_in_one_pass(id, target, {Routine::fused}, spare_room(target));
  }

  Multiplication product = last_multiplication(product_id);
  if (!side) {
    return multiply(product, target);
  }
  const double sign = node.is(Function::subtract) ? -1 : 1;
  product.alpha.constant *= *side == 1 ? sign : 1;
  multiply(product, target, [&] {
    Coefficient beta = prepare_addend(node.child[1 - *side], target);
    beta.constant *= *side == 0 ? sign : 1;
    if (!beta.is_zero()) {
      plan_.note(Rewrite::Kind::accumulation, "a product is added to its sum in place");
    }
    return beta;
  });
}

// A pass finishes the product where BLAS's alpha and beta cannot. With alpha in device memory,
// cuBLAS keeps the factors' NaN even if it is 0.
bool Lowering::needs_a_pass(NodeId term, const ArrayRef& target, Beta old) {
  const Term parts = statement_.term_of(term);
  if (statement_.vanishes(parts) || !parts.scalars.empty() || !parts.merged ||
      statement_[statement_.schedule().core_of(term)].type != target.type) {
    return true;
  }
  const Multiplication& last = last_multiplication(term);
  if (last.is_solve() || last.is_scaling() || is_half(last.type) != is_half(target.type)) {
    return true;
  }
  if (side_read_as_stored(last)) {
    return is_half(target.type);
  }
  return reason_to_fold(last) ||
         (old == Beta::nonzero &&
          (wants_syrk(last, old) || wrapped_side(last) || wants_split(last)));
}

Coefficient Lowering::prepare_addend(NodeId id, const ArrayRef& target) {
  const Term term = statement_.term_of(id);
  if (statement_.vanishes(term)) {
    return {0};
  }
  const NodeId first = term.factors.front().node;
  if (term.factors.size() != 1 || statement_[first].operation != Operation::operand) {
    compute(id, target);
    return {1};
  }
  const ArrayRef addend = stored(first);
  if (term.scalars.empty() && term.merged && !addend.conjugated && addend.coincides_with(target)) {
    return *term.merged;
  }
  compute_sum(id, target);
  return {1};
}

ArrayRef Lowering::placed(const Multiplicand& factor) {
  if (const auto* id = std::get_if<NodeId>(&factor.source)) {
    return stored(*id);
  }
  if (const auto* ref = std::get_if<ArrayRef>(&factor.source)) {
    return *ref;
  }
  ArrayRef room = plan_.temporary(factor.type, factor.shape);
  LoopBuilder loop(factor.shape, {Routine::fused});
  loop.close(emit(factor, loop), room, plan_);
  return room;
}

// The caller fills in the target.
Product Lowering::placed(const Multiplication& product) {
  Product call{};
  call.alpha = product.alpha;
  call.a = placed(product.a);
  call.b = placed(product.b);
  call.beta.constant = 0;
  return call;
}

// The pass applies the coefficients that BLAS cannot be given.
Value Lowering::emit_product(NodeId id, LoopBuilder& loop) {
  const ElementType type = statement_[id].type;
  const Multiplication& last = last_multiplication(id);

  Value value = 0;
  Coefficient left_to_apply = last.alpha;
  if (last.is_scaling()) {
    value = loop.builder.convert(emit(scaled(last), loop), computed_type(type));
  } else if (last.is_solve()) {
    value = loop.load(solved(last, std::exchange(loop.spare(), std::nullopt)));
  } else if (reason_to_fuse_outer(id, loop.only_triangle())) {
    value = emit_outer(last, loop);
  } else if (const auto reason = reason_to_fold_into(loop, last)) {
    value = emit_fold(fold_of(last, *reason), loop);
  } else {
    Multiplication call = last;
    const ArrayRef room = room_for(computed_type(type), last.shape(), loop.spare());
    // dot takes no coefficient.
    (statement_[id].rank == Rank::scalar ? call.alpha : left_to_apply) = Coefficient{};
    multiply(call, room);
    value = loop.load(room);
  }
  return with_coefficients(id, left_to_apply, value, loop);
}

Value Lowering::emit_product_diagonal(NodeId id, LoopBuilder& loop) {
  const ElementType type = statement_[id].type;
  const NodeId product = statement_[id].child[0];
  const Term term = statement_.term_of(product);
  if (statement_.vanishes(term)) {
    return loop.builder.number({0}, type);
  }
  const Multiplication& last = last_multiplication(product, Wanted::diagonal);
  Value sums = 0;
  if (last.is_solve() || last.b.structure == FactorKind::identity) {
    const Flip turn{.transposed = statement_[id].flip.transposed};
    sums = loop.load(placed(inner_result(last)).diagonal().flipped(turn));
  } else {
    plan_.note(Rewrite::Kind::part,
               text("only the diagonal of a ", last.shape(), " product is computed"));
    sums = emit_fold(diagonal_fold(last, statement_.shape_of(id)), loop);
  }
  return unless_dropped(term, type, with_coefficients(product, last.alpha, sums, loop), loop);
}

Value Lowering::with_coefficients(NodeId term, const Coefficient& alpha, Value value,
                                  LoopBuilder& loop) {
  const ElementType type = statement_[term].type;
  value = loop.builder.multiply(alpha, type, value);
  const Term parts = statement_.term_of(term);
  for (const NodeId coefficient : parts.merged ? parts.scalars : parts.coefficients()) {
    value = loop.builder.apply(Function::scale, type, {emit(coefficient, loop), value});
  }
  return value;
}

}  // namespace lazuli::detail
