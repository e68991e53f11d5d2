// The teams of threads that run the test of pivots.cuh on a GPU.
#pragma once

#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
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

// Its warps share out each sum, which pays for the barriers where the sums are long.
struct TeamOfWarps : BlockTeam {
  template <class R, class Term>
  __device__ static R sum(Index count, const Term& term) {
    const R* parts = of_each_warp(
        WarpTeam::sum<R>(size_of_share(count), [&](Index k) { return term(first(count) + k); }));
    return WarpTeam::sum<R>(warps(), [&](Index k) { return parts[k]; });
  }

  template <class R, class Term>
  __device__ static Largest<R> first_largest(Index count, const Term& term) {
    Largest<R> own = WarpTeam::first_largest<R>(size_of_share(count),
                                                [&](Index k) { return term(first(count) + k); });
    own.position += size_of_share(count) > 0 ? first(count) : 0;
    const Largest<R>* parts = of_each_warp(own);
    Largest<R> largest = parts[0];
    for (int other = 1; other < warps(); ++other) {
      largest = Largest<R>::merge(largest, parts[other]);
    }
    return largest;
  }

 private:
  __device__ static int warps() { return static_cast<int>(size()) / warp_size; }
  __device__ static Index first(Index count) { return warp() * divide_up(count, warps()); }
  __device__ static Index size_of_share(Index count) {
    return min(divide_up(count, warps()), count - first(count));
  }

  template <class Value>
  __device__ static const Value* of_each_warp(const Value& own) {
    __shared__ Value values[warp_size];
    wait();
    if (lane() == 0) {
      values[warp()] = own;
    }
    wait();
    return values;
  }
};

}  // namespace lazuli::detail::device
