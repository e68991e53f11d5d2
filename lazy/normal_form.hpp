// Transposes and conjugates sink through sums and products. They end as flags on what is stored,
// where BLAS and the generated kernels get them for nothing.
#pragma once

#include <lazuli/codegen/front/flat_tree.hpp>

#include <utility>

namespace lazuli::detail {

// Rewrites the subtree at `id` as flip(subtree), and returns its new root.
constexpr NodeId normalise(std::span<TreeNode> nodes, NodeId id, Flip flip = {}) {
  TreeNode& node = nodes[id];
  // A'' = A
  if (node.operation == Operation::transpose) {
    return normalise(nodes, node.child[0], {!flip.transposed, flip.conjugated});
  }
  // conj(conj(A)) = A
  if (node.operation == Operation::conjugate) {
    return normalise(nodes, node.child[0], {flip.transposed, !flip.conjugated});
  }
  // spd(A)' = conj(spd(A)), which keeps the lower triangle the one that a solve reads
  if (node.operation == Operation::spd) {
    const NodeId matrix = normalise(nodes, node.child[0], flip.on_hermitian());
    nodes[matrix].is_definite = true;
    return matrix;
  }

  flip = effective(flip, node.rank, node.type);
  if (flip.transposed) {
    node.rank = transposed(node.rank);
  }
  // (AB)' = B'A'
  if (node.operation == Operation::product && flip.transposed) {
    std::swap(node.child[0], node.child[1]);
  }
  // f(A, B)' = f(A', B'). What cannot sink stays on the node.
  const Flip sunk = sinking(node.operation, node.function, flip);
  node.flip = flip * sunk;
  for (std::size_t k = 0; k < node.child_count; ++k) {
    node.child[k] = normalise(nodes, node.child[k], sunk);
  }
  return id;
}

}  // namespace lazuli::detail
