// Products, solves and reductions of batches. Factors are multiplied as they are written.
#include <lazuli/codegen/passes/lowering/lowering.hpp>

#include <lazuli/codegen/routines/batched/batch.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {

using device::BatchMethod;

namespace {

// That of the first stored batch in an elementwise formula.
std::optional<Layout> layout_of(const Statement& statement, NodeId id) {
  const TreeNode& node = statement[id];
  if (node.operation == Operation::operand && node.rank == Rank::batch) {
    return statement.operand(id).flipped(node.flip).layout();
  }
  for (const NodeId child : node.children()) {
    if (const auto layout =
            is_pointwise(node.operation) ? layout_of(statement, child) : std::nullopt) {
      return layout;
    }
  }
  return std::nullopt;
}

}  // namespace

void Lowering::compute_batch(NodeId id, const ArrayRef& target) {
  const TreeNode& node = statement_[id];
  if (node.operation == Operation::batch_factor) {
    return plan_batch_solve(BatchMethod::cholesky, stored(node.child[0]), std::nullopt, target,
                            plan_);
  }
  if (node.operation == Operation::batch_inverse) {
    return solve_members(id, {}, std::nullopt, target);
  }
  const Term all = statement_.term_with_members(id);
  if (statement_.vanishes(all)) {
    return write_members([&](LoopBuilder& loop) { return loop.builder.number({0}, node.type); },
                         target, plan_);
  }
  if (all.scalars.empty()) {
    return multiply_members(id, target);
  }
  const ArrayRef product = plan_.temporary(target.type, target.shape());
  multiply_members(id, product);
  write_members(
      [&](LoopBuilder& loop) { return unless_dropped(all, node.type, loop.load(product), loop); },
      target, plan_);
}

void Lowering::multiply_members(NodeId id, const ArrayRef& target) {
  const NodeId left = statement_[id].child[0];
  const NodeId right = statement_[id].child[1];
  for (const Side side : {Side::left, Side::right}) {
    const auto [own, other] = side == Side::left ? std::pair{left, right} : std::pair{right, left};
    // BA = (A'B')'
    const Flip turn{.transposed = side == Side::right};
    if (statement_[own].operation == Operation::batch_inverse) {
      return solve_members(own, statement_[own].flip * turn, stored(other).flipped(turn),
                           target.flipped(turn));
    }
    const FactorKind structure = statement_.schedule().factor_kind_of(own);
    const Shape shape = statement_.shape_of(own);
    const bool has_structure =
        is_diagonal(structure) || statement_[own].is_wrapper() || statement_.is_mostly_zeros(own);
    if (structure == FactorKind::inverse ||
        (has_structure && statement_[own].rank == Rank::matrix &&
         std::max(shape.rows, shape.cols) > largest_fused_member)) {
      return multiply_side_by_side(own, side, stored(other).flipped(turn), target.flipped(turn));
    }
  }
  const bool may_share = !plan_.planning.machine.quirks.overruns_shared_factors;
  const auto factor = [&](NodeId operand) {
    const ArrayRef ref = stored(operand);
    return may_share ? ref : for_each_member(ref, target.shape().count, plan_);
  };
  const ArrayRef a = factor(left);
  plan_batch_product(a, factor(right), target, plan_);
}

// target = flip(inv(A))*b, whatever the node's own flip.
void Lowering::solve_members(NodeId inverse, Flip flip, const std::optional<ArrayRef>& b,
                             const ArrayRef& target) {
  const TreeNode& node = statement_[inverse];
  ArrayRef a = stored(node.child[0]);
  if (node.made.method != Method::cholesky) {
    if (!statement_[node.child[0]].is_definite && !node.is_definite) {
      return plan_batch_solve(BatchMethod::lu, a.flipped(flip), b, target, plan_);
    }
    const ArrayRef factor = plan_.temporary(node.type, a.shape());
    plan_batch_solve(BatchMethod::cholesky, a, std::nullopt, factor, plan_);
    a = factor;
  }
  // A Hermitian matrix's transpose is its conjugate.
  plan_batch_solve(BatchMethod::substitute,
                   a.flipped({.conjugated = flip.conjugated != flip.transposed}), b, target, plan_);
}

// One matrix keeps its structure, or is factorised once, for the columns of all the members.
void Lowering::multiply_side_by_side(NodeId matrix, Side side, const ArrayRef& b,
                                     const ArrayRef& target) {
  const auto [rows, cols, count] = b.shape();
  ArrayRef wide = is_tight(b.strided, col_major) ? b : copy_to_temporary(b, b.type, plan_);
  wide.strided = tight({rows, cols * count}, col_major);
  const Flip turn{.transposed = side == Side::right};
  const Multiplicand columns{wide.flipped(turn).shape(), wide.type, wide.flipped(turn)};
  const Multiplicand factor = multiplicand(matrix);
  const Multiplication product{Coefficient{}, turn.transposed ? columns : factor,
                               turn.transposed ? factor : columns, target.type};
  ArrayRef result = placed(inner_result(product)).flipped(turn);
  result.strided.shape = target.shape();
  result.strided.batch_stride = cols * result.strided.col_stride;
  copy(result, target, plan_);
}

Fold Lowering::fold_of_members(NodeId reduction, Reducer reducer) {
  const TreeNode& node = statement_[reduction];
  const NodeId batch = node.child[0];
  const auto [rows, cols, count] = statement_.shape_of(batch);
  // Only a position depends on the order in which a member is read.
  const bool counts = finds_position(reducer);
  const Flip turn{.transposed = !counts && layout_of(statement_, batch) == row_major};
  return {.label = {Routine::reduce},
          .reducer = reducer,
          .terms = {rows * cols, count},
          .reduce_to = ReduceTo::per_col,
          .result = statement_.shape_of(reduction),
          .type = node.working,
          .emit_term = [this, batch, turn](LoopBuilder& terms) {
            return std::vector{terms.through(
                [&](const ArrayRef& ref) { return members_as_columns(ref.flipped(turn), plan_); },
                [&] { return emit(batch, terms); })};
          }};
}

}  // namespace lazuli::detail
