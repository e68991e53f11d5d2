// Turns LU's exchanges of rows into one permutation.
#pragma once
#include <lazuli/codegen/skeletons/common/cooperation.cuh>

namespace lazuli::detail::device {

// Each thread follows one row through all the exchanges, which count from 1: backwards from where
// it ends, or forwards from where it starts.
template <int Threads>
__device__ void compose_swaps(int n, const Index* swaps, bool goes_backwards, Index* order) {
  __shared__ int2 pairs[Threads];
  const int own = static_cast<int>(blockIdx.x) * Threads + thread();
  int row = own;
  for (int first = 0; first < n; first += Threads) {
    const int k = goes_backwards ? n - 1 - first - thread() : first + thread();
    pairs[thread()] = {k, 0 <= k && k < n ? static_cast<int>(swaps[k]) - 1 : k};
    __syncthreads();
#pragma unroll 32
    for (const auto [one, other] : pairs) {
      row ^= row == one || row == other ? one ^ other : 0;
    }
    __syncthreads();
  }
  if (own < n) {
    order[own] = row;
  }
}

}  // namespace lazuli::detail::device
