// Products, solves and reductions of batches. Factors are multiplied as they are written.
#include <lazuli/codegen/plan/lowering.hpp>

#include <lazuli/codegen/plan/batch.hpp>
#include <lazuli/codegen/plan/passes.hpp>

namespace lazuli::detail {

using device::MemberMethod;

void Lowering::compute_batch(NodeId id, const Place& target) {
  const ScheduleNode& node = statement_[id];
  const NodeId left = node.child[0];
  const NodeId right = node.child[1];
  if (node.operation == Operation::batch_factor) {
    return plan_batch_solve(MemberMethod::cholesky, stored(left), std::nullopt, target, plan_);
  }
  if (node.operation == Operation::batch_inverse) {
    return solve_members(id, {}, std::nullopt, target);
  }
  if (statement_.shape_of(left).empty()) {
    return write_members([&](OpenPass& pass) { return pass.builder.number({0}, node.type); },
                         target, plan_);
  }
  for (const Side side : {Side::left, Side::right}) {
    const auto [own, other] = side == Side::left ? std::pair{left, right} : std::pair{right, left};
    // BA = (A'B')'
    const Flip turn{.transposed = side == Side::right};
    if (statement_[own].operation == Operation::batch_inverse) {
      return solve_members(own, statement_[own].flip * turn, stored(other).flipped(turn),
                           target.flipped(turn));
    }
    if (statement_.schedule().structure_of(own) == Structure::inverse) {
      return solve_side_by_side(own, side, stored(other).flipped(turn), target.flipped(turn));
    }
  }
  const Place a = stored(left);
  plan_batch_product(a, stored(right), target, plan_);
}

// target = flip(inv(A))*b, whatever the node's own flip.
void Lowering::solve_members(NodeId inverse, Flip flip, const std::optional<Place>& b,
                             const Place& target) {
  const ScheduleNode& node = statement_[inverse];
  Place a = stored(node.child[0]);
  if (node.made.method != Method::cholesky) {
    if (!statement_[node.child[0]].is_definite && !node.is_definite) {
      return plan_batch_solve(MemberMethod::lu, a.flipped(flip), b, target, plan_);
    }
    const Place factor = plan_.temporary(node.type, a.shape());
    plan_batch_solve(MemberMethod::cholesky, a, std::nullopt, factor, plan_);
    a = factor;
  }
  // A Hermitian matrix's transpose is its conjugate.
  plan_batch_solve(MemberMethod::substitute,
                   a.flipped({.conjugated = flip.conjugated != flip.transposed}), b, target, plan_);
}

// One matrix is factorised once, for the columns of all the members.
void Lowering::solve_side_by_side(NodeId inverse, Side side, const Place& b, const Place& target) {
  const auto [rows, cols, count] = b.shape();
  Place wide = is_tight(b.strided, col_major) ? b : copy_to_temporary(b, b.type, plan_);
  wide.strided = tight({rows, cols * count}, col_major);
  const Flip turn{.transposed = side == Side::right};
  const Multiplicand columns{wide.flipped(turn).shape(), wide.type, wide.flipped(turn)};
  const Multiplicand factor = multiplicand(inverse);
  Place result = solved({Coefficient{}, turn.transposed ? columns : factor,
                         turn.transposed ? factor : columns, target.type},
                        std::nullopt)
                     .flipped(turn);
  result.strided.shape = target.shape();
  result.strided.batch_stride = cols * result.strided.col_stride;
  copy(result, target, plan_);
}

Fold Lowering::fold_of_members(NodeId reduction) {
  const ScheduleNode& node = statement_[reduction];
  const NodeId batch = node.child[0];
  const auto [rows, cols, count] = statement_.shape_of(batch);
  return {.label = {Routine::reduce},
          .reducer = node.reducer,
          .terms = {rows * cols, count},
          .keep = Keep::cols,
          .result = statement_.shape_of(reduction),
          .type = node.working,
          .emit_term = [this, batch](OpenPass& terms) {
            return std::vector{
                terms.through([&](const Place& place) { return members_as_columns(place, plan_); },
                              [&] { return emit(batch, terms); })};
          }};
}

}  // namespace lazuli::detail
