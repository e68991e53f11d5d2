// The teams of threads that run the test of pivots.cuh on a GPU.
#pragma once

#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/pivots.cuh>

namespace lazuli::detail::device {

struct WarpTeam {
  __device__ static Index rank() { return lane(); }

  template <class R, class Term>
  __device__ static R sum(Index count, const Term& term) {
    R total = 0;
#pragma unroll 8
    for (Index k = lane(); k < count; k += warp_size) {
      total += term(k);
    }
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      total += __shfl_xor_sync(~0U, total, distance);
    }
    return total;
  }

  template <class R, class Term>
  __device__ static Largest<R> first_largest(Index count, const Term& term) {
    Largest<R> largest = Largest<R>::none();
#pragma unroll 8
    for (Index k = lane(); k < count; k += warp_size) {
      largest = Largest<R>::merge(largest, {term(k), k});
    }
    for (int distance = warp_size / 2; distance > 0; distance /= 2) {
      largest = Largest<R>::merge(largest, {__shfl_xor_sync(~0U, largest.value, distance),
                                            __shfl_xor_sync(~0U, largest.position, distance)});
    }
    return largest;
  }
};

// Each of its warps takes a whole sum for itself, and all of them get the same bits.
struct BlockTeam : WarpTeam {
  __device__ static Index rank() { return thread(); }
  __device__ static Index size() { return blockDim.x; }
  __device__ static void wait() { __syncthreads(); }
  __device__ static bool any(bool own) { return __syncthreads_or(own ? 1 : 0) != 0; }
};

}  // namespace lazuli::detail::device
