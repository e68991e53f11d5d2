// Transposes and conjugates sink through sums and products. They end as flags on what is stored,
// where BLAS and the generated kernels get them for nothing.
#pragma once

#include <lazuli/codegen/plan/schedule.hpp>

#include <utility>

namespace lazuli::detail {

// conj(f(A, B)) = f(conj(A), conj(B)). A function with a branch cut is not among these.
constexpr bool commutes_with_conjugation(const ScheduleNode& node) {
  return node.is_sum() || node.is(Function::negate) || node.is(Function::scale) ||
         node.is(Function::multiply) || node.is(Function::divide) ||
         node.operation == Operation::product || node.operation == Operation::diagmat ||
         is_view(node.operation);
}

// Rewrites the subtree at `id` as flip(subtree), and returns its new root.
constexpr NodeId normalise(std::span<ScheduleNode> nodes, NodeId id, Flip flip = {}) {
  ScheduleNode& node = nodes[id];
  // A'' = A
  if (node.operation == Operation::transpose) {
    return normalise(nodes, node.child[0], {!flip.transposed, flip.conjugated});
  }
  // conj(conj(A)) = A
  if (node.operation == Operation::conjugate) {
    return normalise(nodes, node.child[0], {flip.transposed, !flip.conjugated});
  }

  // conj(A) = A for a real A, and s' = s
  flip.conjugated = flip.conjugated && is_complex(node.type);
  flip.transposed = flip.transposed && node.rank != Rank::scalar;
  if (flip.transposed) {
    node.rank = transposed(node.rank);
  }
  // (AB)' = B'A'
  if (node.operation == Operation::product && flip.transposed) {
    std::swap(node.child[0], node.child[1]);
  }
  // f(A, B)' = f(A', B'). What cannot sink stays on the node.
  if (!is_pointwise(node.operation) && node.operation != Operation::product) {
    node.flip.transposed = std::exchange(flip.transposed, false);
  }
  if (!commutes_with_conjugation(node)) {
    node.flip.conjugated = std::exchange(flip.conjugated, false);
  }
  for (std::size_t k = 0; k < node.child_count; ++k) {
    node.child[k] = normalise(nodes, node.child[k], flip);
  }
  return id;
}

}  // namespace lazuli::detail
