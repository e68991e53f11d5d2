// An elementwise tree becomes one program, operation for operation as it was written.
#include <lazuli/codegen/plan/lowering.hpp>

namespace lazuli::detail {

using Value = PassBuilder::Value;

void Lowering::compute_in_one_pass(NodeId id, const Place& target, Label label,
                                   std::optional<Place> spare) {
  OpenPass pass{.root = id, .spare = spare};
  const Value result = emit(id, pass);
  pass.builder.store(result, target, label, plan_);
}

// A coefficient of 0 drops the whole term, its other coefficients included. A number is tested
// now, and a Scalar by the kernel.
Value Lowering::emit(NodeId id, OpenPass& pass) {
  if (const auto known = pass.values.find(id); known != pass.values.end()) {
    return known->second;
  }
  const ElementType type = statement_[id].type;
  const Term term = statement_.term_of(id);
  if (statement_.vanishes(term)) {
    return pass.builder.number({0}, type);
  }
  Value value = emit_as_written(id, pass);
  for (const NodeId scalar : term.scalars) {
    value = pass.builder.apply(Function::unless_zero, type, emit(scalar, pass), value);
  }
  return pass.values[id] = value;
}

Value Lowering::emit_as_written(NodeId id, OpenPass& pass) {
  const ScheduleNode& node = statement_[id];
  if (node.operation == Operation::number) {
    return pass.builder.number(statement_.number(id), node.type);
  }
  if (node.operation == Operation::product) {
    return emit_product(id, pass);
  }
  // A sum of products accumulates in one array, and this pass reads that.
  const bool accumulates =
      id != pass.root && node.routine && statement_.schedule().product_side(id);
  if (node.operation != Operation::elementwise || accumulates) {
    return pass.builder.load(stored(id, pass.spare));
  }

  const auto [left, right] = node.child;
  if (node.child_count == 1) {
    const Value a = node.is(Function::negate) ? emit_as_written(left, pass) : emit(left, pass);
    return pass.builder.apply(node.function, node.type, a);
  }
  const Value a = emit(left, pass);
  const Value b = node.is(Function::scale) ? emit_as_written(right, pass) : emit(right, pass);
  return pass.builder.apply(node.function, node.type, a, b);
}

// BLAS multiplies the factors, and the pass applies the coefficients that BLAS cannot be given.
Value Lowering::emit_product(NodeId id, OpenPass& pass) {
  const ElementType type = statement_[id].type;
  const Term term = statement_.term_of(id);
  PassBuilder& builder = pass.builder;

  Product product = last_product(term);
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
