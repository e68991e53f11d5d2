// Jacobi's sweeps for columns that are too long for odd_even.cuh. They stay where they are, and a
// warp rotates each pair.
#pragma once
#include <lazuli/codegen/skeletons/common/cluster.cuh>
#include <lazuli/codegen/skeletons/factors/jacobi.cuh>

namespace lazuli::detail::device {

template <class T>
class SweepsInPlace {
 public:
  using R = RealOf<T>;
  using Blocks = Cluster<1>;

  // In round k, the columns whose numbers add up to k modulo n are pairs.
  template <class At>
  __device__ static bool run(int m, int height, int n, const At& at, R negligible) {
    return sweep_until_near<Blocks>([&] {
      SweepErrors met;
      for (int round = 0; round < n; ++round) {
        const int pairs = (n - (round + 1) % 2) / 2;
        for (int k = warp(); k < pairs; k += static_cast<int>(blockDim.x) / warp_size) {
          const int p = (round + 1) / 2 - 1 - k;
          const int q = round / 2 + 1 + k;
          met |= rotate(p < 0 ? p + n : p, q < n ? q : q - n, m, height, at, negligible);
        }
        __syncthreads();
      }
      return met;
    });
  }

 private:
  template <class At>
  __device__ static SweepErrors rotate(int p, int q, int m, int height, const At& at,
                                       R negligible) {
    ColumnPair<T> pair;
#pragma unroll 4
    for (int i = lane(); i < m; i += warp_size) {
      pair.add(at(i, p), at(i, q));
    }
    pair.template total<Warp>();
    if (!pair.needs_rotation(negligible)) {
      return {};
    }
    const Rotation<T> rotation(pair.half_gap(), pair.across);
    constexpr int together = 4;  // rows whose loads are on their way at once
    for (int first = lane(); first < height; first += together * warp_size) {
      T in_p[together];
      T in_q[together];
#pragma unroll
      for (int e = 0; e < together; ++e) {
        const int i = first + e * warp_size;
        in_p[e] = i < height ? at(i, p) : T{};
        in_q[e] = i < height ? at(i, q) : T{};
      }
#pragma unroll
      for (int e = 0; e < together; ++e) {
        if (const int i = first + e * warp_size; i < height) {
          at(i, p) = rotation.first(in_p[e], in_q[e]);
          at(i, q) = rotation.second(in_p[e], in_q[e]);
        }
      }
    }
    return pair.errors(m / warp_size, rotation);
  }
};

}  // namespace lazuli::detail::device
