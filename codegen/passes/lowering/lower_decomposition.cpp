// What is read off a decomposition: its pieces, and determinants.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {

Value Lowering::emit_piece(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const Key matrix = keys_of(node.child[0]).own();
  Factors* factors = shared_.find(matrix, node.made.method);
  if (factors == nullptr) {
    factors = &shared_.add(matrix, new_factors(node.child[0], node.made.method, loop.spare()));
    if (node.made.method <= Method::qr) {
      dependent_column(*factors, plan_);  // which is kept with them, and ready before the wait
    }
    check(*factors, Need::factors, plan_);
  }
  const std::array pieces{std::optional(factors->left), factors->vector, factors->right,
                          factors->dependent};
  const Value piece = loop.load(pieces.at(static_cast<std::size_t>(node.made.piece)).value());
  if (node.made.piece == FactorPart::dependent && factors->failed) {
    // The failure is thrown once, and later solves just give NaN.
    StageBuilder& builder = loop.builder;
    return builder.apply(Function::where, node.type,
                         {builder.load(*factors->failed), builder.number({0}, node.type), piece});
  }
  return unless_failed(factors->failed, piece, loop);
}

// Q = Q*I
void Lowering::compute_orthogonal_factor(NodeId id, const ArrayRef& target) {
  const Factors& qr = kept_factors(id, Method::qr);
  const ArrayRef work =
      Inverse{qr, {}}.can_work_in(target) ? target : plan_.temporary(target.type, target.shape());
  LoopBuilder loop(work.shape(), {Routine::fused});
  Multiplicand columns = identity(0, work.type);
  columns.shape = work.shape();
  loop.close(emit(columns, loop), work, plan_);
  reflect(qr, Op::none, work, plan_);
  copy(work, target, plan_);
}

// Z'*Z may be singular, and then its determinant is 0. So that takes LU, unless it is solved too.
Method Lowering::method_for_determinant(NodeId matrix) {
  const Method method = numbering_.method_for(statement_, matrix);
  const auto solves_it = [&](NodeId id) {
    return statement_[id].operation == Operation::inverse &&
           keys_of(statement_[id].child[0]).up_to_flips() == keys_of(matrix).up_to_flips();
  };
  const bool is_inferred = method == Method::cholesky && !statement_[matrix].is_definite;
  return is_inferred && std::ranges::none_of(statement_.nodes_in_use(), solves_it) ? Method::lu
                                                                                   : method;
}

// det(P'LU) is the product of U's diagonal, with a sign for each swap, and det(LL') = det(L)².
Value Lowering::emit_determinant(NodeId id, LoopBuilder& loop) {
  const TreeNode& node = statement_[id];
  const NodeId matrix = node.child[0];
  const bool takes_log = node.operation == Operation::logdet;
  const auto of_identity = [&] { return loop.builder.number({takes_log ? 0.0 : 1.0}, node.type); };
  if (statement_.shape_of(matrix).empty()) {
    return of_identity();
  }
  const Inverse found = factored(matrix, method_for_determinant(matrix), Need::factors);
  const Factors& factors = found.factors;
  if (factors.form.diag == Diag::unit) {
    return unless_failed(factors.failed, of_identity(), loop);
  }
  const ArrayRef pivots = factors.diagonal().flipped({.conjugated = found.flip.conjugated});
  const auto emit_term = [&](LoopBuilder& terms) {
    StageBuilder& builder = terms.builder;
    const auto apply = [&](Function f, std::vector<Value> operands) {
      return builder.apply(f, pivots.type, std::move(operands));
    };
    Value pivot = terms.load(pivots);
    if (takes_log) {
      pivot = apply(Function::log, {apply(Function::abs, {pivot})});
    } else if (factors.method == Method::lu) {
      const Value stays = builder.apply(Function::equal, ElementType::index,
                                        {terms.load(factors.vector.value()),
                                         terms.load(ArrayRef::counter(pivots.shape(), 1, 1, 0))});
      pivot = apply(Function::where, {stays, pivot, apply(Function::negate, {pivot})});
    }
    const Function twice = takes_log ? Function::add : Function::multiply;
    return std::vector{factors.method == Method::cholesky ? apply(twice, {pivot, pivot}) : pivot};
  };
  const Value result = emit_fold({.label = {Routine::reduce},
                                  .reducer = takes_log ? Reducer::sum : Reducer::product,
                                  .terms = pivots.shape(),
                                  .reduce_to = ReduceTo::scalar,
                                  .result = {1, 1},
                                  .type = node.type,
                                  .emit_term = emit_term},
                                 loop);
  return unless_failed(factors.failed, result, loop);
}

}  // namespace lazuli::detail
