// An elementwise tree becomes one program, operation for operation as it was written.
#include <lazuli/codegen/plan/lowering.hpp>

namespace lazuli::detail {

using Value = PassBuilder::Value;

void Lowering::compute_in_one_pass(NodeId id, const Place& target, Label label,
                                   std::optional<Place> spare) {
  OpenPass pass{.builder = {}, .root = id, .spare = spare};
  const Value result = emit(id, pass);
  pass.builder.store(result, target, label, plan_);
}

Value Lowering::emit(NodeId id, OpenPass& pass) {
  const ScheduleNode& node = statement_[id];
  if (node.operation == Operation::number) {
    return pass.builder.number(statement_.number(id), node.type);
  }
  if (statement_.vanishes(statement_.term_of(id))) {
    return pass.builder.number({0}, node.type);
  }
  if (node.operation == Operation::product) {
    return emit_product(id, pass);
  }
  // A sum of products accumulates in one array, and this pass reads that.
  const bool accumulates =
      id != pass.root && node.routine && statement_.schedule().product_side(id);
  if (node.operation == Operation::elementwise && !accumulates) {
    return emit_function(id, pass);
  }
  return pass.builder.load(stored(id, pass.spare));
}

Value Lowering::emit_function(NodeId id, OpenPass& pass) {
  const ScheduleNode& node = statement_[id];
  const Value a = emit(node.child[0], pass);
  const auto b = node.child_count == 2 ? std::optional(emit(node.child[1], pass)) : std::nullopt;
  // A number that is 0 has dropped its term already, so the kernel need not test it.
  const bool is_plain_product =
      node.is(Function::scale) && statement_[node.child[0]].operation == Operation::number;
  return pass.builder.apply(is_plain_product ? Function::multiply : node.function, node.type, a, b);
}

// BLAS multiplies the factors, and the pass applies the coefficients that BLAS cannot be given.
Value Lowering::emit_product(NodeId id, OpenPass& pass) {
  const ElementType type = statement_[id].type;
  const Term term = statement_.term_of(id);
  PassBuilder& builder = pass.builder;

  Product product = last_product(term, type);
  Value value = 0;
  Coefficient left_to_apply;
  if (reason_to_fuse_outer(term)) {
    const Value column = builder.load(product.a);
    value = builder.apply(Function::multiply, type, column, builder.load(product.b));
    left_to_apply = product.alpha;
  } else {
    product.target = room_for(type, statement_.shape_of(id), pass.spare);
    if (statement_[id].rank == Rank::scalar) {
      std::swap(left_to_apply, product.alpha);  // dot takes no coefficient
    }
    plan_product(product, plan_);
    value = builder.load(product.target);
  }

  value = builder.multiply(left_to_apply, type, value);
  for (const NodeId scalar : term.scalars) {
    value = builder.apply(Function::scale, type, emit(scalar, pass), value);
  }
  return value;
}

}  // namespace lazuli::detail
