// The sparse matrices that the benchmark uses.
#pragma once

#include "gpu_bench.hpp"

namespace bench {

// Of five points, on a square grid.
template <class E = float>
lazuli::Sparse<E> laplacian(Index side) {
  using namespace lazuli;
  const auto line = tridiag(-ones<E>(side - 1), 2 * ones<E>(side), -ones<E>(side - 1));
  return kron(line, eye<E>(side)) + kron(eye<E>(side), line);
}

// The ends of random edges. The node of rank k gets a share that falls as k^(-2/3), so the degrees
// follow a power law with the exponent 2.5. The nodes are numbered in no order.
inline lazuli::Vector<Index> popular_nodes(Index nodes, Index edges, unsigned seed) {
  using namespace lazuli;
  return randperm(nodes, Seed{0})[cast<Index>(nodes * pow(randu<double>(edges, Seed{seed}), 3))];
}

inline lazuli::Sparse<float> power_law_graph(Index nodes, Index edges) {
  return {nodes, nodes, popular_nodes(nodes, edges, 1), popular_nodes(nodes, edges, 2),
          random_vector<float>(edges)};
}

// Each row has about so many entries, in random columns.
inline lazuli::Sparse<float> random_rows(Index rows, Index cols, Index each) {
  using namespace lazuli;
  return {rows, cols, mod(arange<Index>(rows * each), rows), randi(0, cols, rows * each),
          random_vector<float>(rows * each)};
}

}  // namespace bench
