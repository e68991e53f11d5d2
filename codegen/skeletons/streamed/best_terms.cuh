// Keeps the best terms of each row of a streamed matrix.
#pragma once
#include <lazuli/codegen/element/positions.cuh>
#include <lazuli/codegen/skeletons/streamed/row_states.cuh>

namespace lazuli::detail::device::streamed {

// The K least or greatest terms, best first. A key has a term's order above its position. Only
// constants index the keys, so they stay in registers.
template <int K, End Which>
struct Best {
  using Key = unsigned long long;

  Key keys[K];

  __device__ static Best none() {
    Best best;
#pragma unroll
    for (Key& key : best.keys) {
      key = ~Key{0};
    }
    return best;
  }
  __device__ static Best merge(Best a, Best b) {
    while (b.keys[0] < a.keys[K - 1]) {
      a.insert(b.keys[0]);
#pragma unroll
      for (int k = 0; k < K; ++k) {
        b.keys[k] = k + 1 < K ? b.keys[k + 1] : ~Key{0};
      }
    }
    return a;
  }

  // -0 ties with 0.
  __device__ static Key key_of(float term, Index position) {
    return Key{directed(sort_key(term + 0))} << 32 | static_cast<unsigned>(position);
  }
  __device__ void insert(Key key) {
#pragma unroll
    for (int k = K - 1; k >= 0; --k) {
      const Key here = key < keys[k] ? key : keys[k];
      keys[k] = k > 0 && key < keys[k - 1] ? keys[k - 1] : here;
    }
  }

  // It is NaN where there is no term yet.
  [[nodiscard]] __device__ float value(int k) const {
    return float_of_key(directed(static_cast<Index>(keys[k] >> 32)));
  }
  [[nodiscard]] __device__ Index position(int k) const { return static_cast<unsigned>(keys[k]); }

 private:
  __device__ static unsigned directed(Index word) {
    return static_cast<unsigned>(Which == End::lowest ? word : ~word);
  }
};

// Term k, by a tree of selections.
template <int First, int Count, class Row>
__device__ float term_at(const Row& terms, int k) {
  if constexpr (Count == 1) {
    return terms[First];
  } else {
    const float early = term_at<First, Count / 2>(terms, k);
    const float late = term_at<First + Count / 2, Count / 2>(terms, k);
    return (k & Count / 2) != 0 ? late : early;
  }
}

// Few terms beat the worst that is kept, and the lanes of a warp insert theirs side by side.
template <int K, End Which, class Row>
__device__ void add_row(Best<K, Which>& best, const Row& terms) {
  const float worst = best.value(K - 1);
  unsigned candidates = 0;
#pragma unroll
  for (int k = 0; k < Row::size; ++k) {
    const bool loses = Which == End::lowest ? terms[k] >= worst : terms[k] <= worst;
    candidates |= terms.has(k) && !loses ? 1U << k : 0;
  }
  for (; candidates != 0; candidates &= candidates - 1) {
    const int k = __ffs(static_cast<int>(candidates)) - 1;
    best.insert(best.key_of(term_at<0, Row::size>(terms, k), terms.first + Row::offset_of(k)));
  }
}

}  // namespace lazuli::detail::device::streamed
