// A reduction joins the pass that uses its result, or else gets one of its own.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <bit>

namespace lazuli::detail {

Value Lowering::emit_reduction(NodeId id, LoopBuilder& loop) {
  const Reducer reducer = statement_[id].reducer;
  return reducer == Reducer::mean ? emit_mean(id, loop) : emit_reduction(id, reducer, 1, loop);
}

// Each term of a sum is multiplied by the weight.
Value Lowering::emit_reduction(NodeId id, Reducer reducer, double weight, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const NodeId operand = node.child[0];
  // The reducers that have no value for no terms were refused when the tree was built.
  if (statement_.shape_of(operand).empty()) {
    return loop.builder.number({0}, node.type);
  }
  if (const auto value = emit_over_nonzeros(id, reducer, weight, loop)) {
    return *value;
  }
  Fold fold{.label = {Routine::reduce},
            .reducer = reducer,
            .terms = statement_.shape_of(operand),
            .reduce_to = statement_.keep_of(id),
            .result = statement_.shape_of(id),
            .type = node.working,
            .emit_term = [&](LoopBuilder& terms) { return std::vector{emit(operand, terms)}; }};
  if (statement_[operand].rank == Rank::batch) {
    fold = fold_of_members(id, reducer);
  }
  if (weight != 1) {
    fold.emit_term = [&, unweighted = fold.emit_term](LoopBuilder& terms) {
      return std::vector{terms.builder.multiply({weight}, node.working, unweighted(terms).front())};
    };
  }
  return emit_fold(fold, loop);
}

// The sum can overflow where the mean does not, and terms that are scaled down first can underflow.
// So the pass takes both sums, and uses the scaled one only if it has to.
Value Lowering::emit_mean(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const ElementType terms = statement_[node.child[0]].type;
  const Index results = statement_.shape_of(id).size();
  const Index count = statement_.shape_of(node.child[0]).size() / std::max<Index>(results, 1);
  StageBuilder& builder = loop.builder;
  const auto over_count = [&](Value sum, double weight) {
    const Value divisor =
        builder.number({weight * static_cast<double>(count)}, real_type(node.type));
    return builder.apply(Function::divide, node.working, {sum, divisor});
  };
  const Value sum = emit_reduction(id, Reducer::sum, 1, loop);
  if (is_integer(terms) || terms == ElementType::float16) {
    return over_count(sum, 1);  // they are summed in a type of a far wider range
  }
  const double weight = 0.5 / static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(count)));
  return builder.apply(Function::where, node.working,
                       {builder.apply(Function::isfinite, node.working, {sum}), over_count(sum, 1),
                        over_count(emit_reduction(id, Reducer::sum, weight, loop), weight)});
}

Value Lowering::emit_fold(const Fold& fold, LoopBuilder& loop) {
  return loop.can_take(fold) ? loop.take(fold) : loop.load(stored_fold(fold, plan_));
}

}  // namespace lazuli::detail
