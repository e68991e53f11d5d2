// An elementwise tree becomes one program, operation for operation as it was written.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/passes/emit/generators.hpp>
#include <lazuli/codegen/routines/batched/batch.hpp>

namespace lazuli::detail {

void Lowering::compute_in_one_pass(NodeId id, const ArrayRef& target, Label label,
                                   std::optional<ArrayRef> spare) {
  if (target.shape().count > 1) {
    return write_members([&](LoopBuilder& loop) { return emit(id, loop); }, target, plan_);
  }
  LoopBuilder loop(target.shape(), label, id, std::move(spare));
  const Value result = emit(id, loop);
  loop.close(result, target, plan_);
}

Value Lowering::emit(NodeId id, LoopBuilder& loop) {
  if (!loop.values.contains(id)) {
    const auto term = [&] { return emit_term(id, loop); };
    loop.values.emplace(id,
                        statement_[id].rank == Rank::scalar ? loop.without_views(term) : term());
  }
  return loop.values.at(id);
}

// A coefficient of 0 drops the whole term, its other coefficients included. A number is tested
// now, and a Scalar by the kernel.
Value Lowering::emit_term(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const Term term = statement_.term_with_members(id);
  if (statement_.vanishes(term)) {
    return loop.builder.number({0}, node.type);
  }
  const Value value = emit_as_written(id, loop);
  // What a reduction has stored is dropped already.
  const bool is_stored = node.routine == Routine::reduce && id != loop.root;
  return is_stored ? value : unless_dropped(term, node.type, value, loop);
}

Value Lowering::unless_dropped(const Term& term, ElementType type, Value value, LoopBuilder& loop) {
  for (const NodeId scalar : term.scalars) {
    value = loop.builder.apply(Function::unless_zero, type, {emit(scalar, loop), value});
  }
  return value;
}

Value Lowering::emit_as_written(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const auto conjugated_if_asked = [&](Value value) {
    return node.flip.conjugated ? loop.builder.apply(Function::conj, node.type, {value}) : value;
  };
  if (id != loop.root && (node.routine == Routine::reduce || accumulates(id, loop))) {
    return emit_stored(id, loop);
  }
  if (const auto known = found_again(keys_of(id), computed_type(node.type))) {
    return loop.load(*known);
  }
  if (node.is_wrapper()) {
    return conjugated_if_asked(emit_wrapper(id, loop));
  }
  if (is_diagonal(statement_.schedule().factor_kind_of(id)) &&
      (node.operation == Operation::diagmat || node.operation == Operation::inverse)) {
    return emit(multiplicand(id), loop);
  }
  if (is_pointwise(node.operation)) {
    return conjugated_if_asked(emit_pointwise(id, loop));
  }
  if (is_view(node.operation)) {
    return loop.through([&](const ArrayRef& ref) { return viewed(id, ref); },
                        [&] { return emit(node.child[0], loop); });
  }
  switch (node.operation) {
    case Operation::number:
      return loop.builder.number(statement_.number(id), node.type);
    case Operation::generate:
      return conjugated_if_asked(emit_generator(statement_, id, plan_.planning.timing, loop));
    case Operation::reduce:
      return conjugated_if_asked(emit_reduction(id, loop));
    case Operation::product:
      return emit_product(id, loop);
    case Operation::product_diagonal:
      return conjugated_if_asked(emit_product_diagonal(id, loop));
    case Operation::transform:
      return id != loop.root && (stored_.contains(id) || is_kept(keys_of(id)))
                 ? emit_stored(id, loop)
                 : conjugated_if_asked(emit_transform(id, loop));
    case Operation::piece:
      return emit_piece(id, loop);
    case Operation::det:
    case Operation::logdet:
      return conjugated_if_asked(emit_determinant(id, loop));
    default:
      return emit_stored(id, loop);
  }
}

// Whether it is a sum of products that goes to one array, which the pass then reads.
bool Lowering::accumulates(NodeId id, const LoopBuilder& loop) {
  const auto side = statement_.schedule().product_side(id);
  return statement_[id].routine && side &&
         !reason_to_fuse_outer(statement_[id].child[*side], loop.only_triangle());
}

// A 16-bit result on its way into a pass is kept in float, as it would be inside the pass.
Value Lowering::emit_stored(NodeId id, LoopBuilder& loop) {
  return loop.load(stored(id, computed_type(statement_[id].type), loop.spare()));
}

Value Lowering::emit_pointwise(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  if (const auto power = emit_power_spectrum(id, loop)) {
    return *power;
  }
  if (const auto power = emit_simple_power(id, loop)) {
    return *power;
  }
  const bool continues_term = node.is(Function::negate) || node.is(Function::scale);
  std::vector<Value> operands;
  for (const NodeId child : node.children()) {
    const bool is_rest_of_term = continues_term && child == node.children().back();
    // The twins of a repeated formula take the same numbers, so that their instructions are equal.
    if (statement_[child].operation == Operation::number && is_kept(keys_of(id))) {
      operands.push_back(
          loop.builder.number(statement_.first_equal_number(child), statement_[child].type));
    } else {
      operands.push_back(is_rest_of_term ? emit_as_written(child, loop) : emit(child, loop));
    }
  }
  switch (node.operation) {
    case Operation::cast:
      return loop.builder.convert(operands.front(), node.type);
    case Operation::call:
      return loop.builder.call(*node.user, node.working, operands);
    default:
      return loop.builder.apply(node.function, node.working, operands);
  }
}

// Plain arithmetic, where it is much faster than pow.
std::optional<Value> Lowering::emit_simple_power(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const auto exponent = node.is(Function::pow)
                            ? simple_exponent(statement_[node.child[1]], statement_.formula())
                            : std::nullopt;
  if (!exponent) {
    return std::nullopt;
  }
  StageBuilder& builder = loop.builder;
  const Value base = builder.convert(emit(node.child[0], loop), computed_type(node.type));
  if (exponent == 0.5) {
    return builder.apply(Function::sqrt, node.working, {base});
  }
  if (exponent == -1) {
    const Value one = builder.number({1}, real_type(node.working));
    return builder.apply(Function::divide, node.working, {one, base});
  }
  const Value square = builder.apply(Function::multiply, node.working, {base, base});
  return exponent == 2 ? square : builder.apply(Function::multiply, node.working, {square, base});
}

}  // namespace lazuli::detail
