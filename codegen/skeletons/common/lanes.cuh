// Neighbouring lanes of a warp that do one job together.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>

namespace lazuli::detail::device {

// Whether all the teams of a warp take the same branches, which makes their shuffles cheaper.
enum class Pace : bool { in_step, own };

// `Width` is a power of two. It has the members of the teams of pivots.cuh.
template <int Width, Pace How = Pace::in_step>
struct Lanes {
  __device__ static int rank() { return lane() % Width; }
  __device__ static constexpr int size() { return Width; }
  // Lanes that name different masks take turns, so one that is alone must not ask.
  __device__ static void wait() {
    if constexpr (Width > 1) {
      __syncwarp(callers());
    }
  }
  __device__ static bool any(bool own) {
    return Width == 1 ? own : (__ballot_sync(callers(), own ? 1 : 0) & members()) != 0;
  }

  template <class T>
  __device__ static T from(const T& own, int source) {
    return by_words(own, [&](int word) { return __shfl_sync(callers(), word, source, Width); });
  }

  // Every lane gets the same bits, if the merge commutes.
  template <class T, class Merge>
  __device__ static T merged(T own, const Merge& merge) {
#pragma unroll
    for (int distance = 1; distance < Width; distance *= 2) {
      own = merge(
          own, by_words(own, [&](int word) { return __shfl_xor_sync(callers(), word, distance); }));
    }
    return own;
  }

  template <class T>
  __device__ static T total(T own) {
    return merged(own, [](T a, T b) { return a + b; });
  }

  __device__ static unsigned joined_bits(unsigned own) {
#if __CUDA_ARCH__ >= 800
    if constexpr (Width == warp_size) {
      return __reduce_or_sync(~0U, own);
    } else
#endif
    {
      return merged(own, [](unsigned a, unsigned b) { return a | b; });
    }
  }

  template <class T, class Term>
  __device__ static T sum(Index count, const Term& term) {
    T own{};
    for (int k = rank(); k < count; k += Width) {
      own = own + term(k);
    }
    return total(own);
  }

  template <class T>
  __device__ static T largest(T own) {
#if __CUDA_ARCH__ >= 800
    if constexpr (Width == warp_size && is_same<T, int>) {
      return __reduce_max_sync(~0U, own);
    } else if constexpr (Width == warp_size && is_same<T, Index>) {
      const auto high = static_cast<int>(own >> 32);
      const int highest = __reduce_max_sync(~0U, high);
      return Index{highest} << 32 |
             __reduce_max_sync(~0U, high == highest ? static_cast<unsigned>(own) : 0U);
    } else
#endif
    {
      return merged(own, [](T a, T b) { return a > b ? a : b; });
    }
  }

  // Element i of a vector whose k-th run of `Width` elements the lanes hold in their own[k].
  template <class T, int Runs>
  __device__ static T element(const T (&own)[Runs], int i) {
    T chosen = own[0];
#pragma unroll
    for (int k = 1; k < Runs; ++k) {
      chosen = i >= k * Width ? own[k] : chosen;
    }
    return from(chosen, i);
  }

 private:
  __device__ static unsigned members() { return ~0U >> (warp_size - Width) << (lane() - rank()); }
  __device__ static unsigned callers() { return How == Pace::in_step ? ~0U : members(); }

  template <class T, class Shuffle>
  __device__ static T by_words(T value, const Shuffle& shuffle) {
    if constexpr (Width > 1) {
      int words[sizeof(T) / sizeof(int)];
      memcpy(words, &value, sizeof words);
#pragma unroll
      for (int& word : words) {
        word = shuffle(word);
      }
      memcpy(&value, words, sizeof words);
    }
    return value;
  }
};

using Warp = Lanes<warp_size>;

}  // namespace lazuli::detail::device
