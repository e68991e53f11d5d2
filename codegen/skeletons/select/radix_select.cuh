// Finds the keys at two ranks of each line, a digit at a time from the top. Each launch counts the
// keys that have the digits found so far, by their next digit.
#pragma once
#include <lazuli/codegen/skeletons/select/keys.cuh>

namespace lazuli::detail::device {

struct RadixPass {
  Index length;
  Index rank;  // the first of the two
  int parts;   // of a line, each of which a block counts
  int known;   // how many bits the earlier passes have found
  Index* prefixes;
  Index* ranks;      // [line][2] for both, among the keys that have the prefix
  unsigned* totals;  // [line][bins + 1], zero before and after, unless there is one part
};

template <class Key, int Threads, int DigitBits>
class RadixSelect {
 public:
  __device__ explicit RadixSelect(const RadixPass& pass)
      : pass_(pass),
        line_(blockIdx.x / pass.parts),
        shift_(max(key_bits - pass.known - DigitBits, 0)) {
    for (int k = 0; k < 2; ++k) {
      prefix_[k] = pass.known == 0 ? 0 : unsigned_key<Key>(pass.prefixes[2 * line_ + k]);
      rank_[k] = static_cast<unsigned>(pass.known == 0 ? lesser(pass.rank + k, pass.length - 1)
                                                       : pass.ranks[2 * line_ + k]);
    }
  }

  template <class KeyAt>
  __device__ void run(const KeyAt& key_at) const {
    __shared__ unsigned counts[bins];
    for (int bin = thread(); bin < bins; bin += Threads) {
      counts[bin] = 0;
    }
    __syncthreads();
    count(key_at, counts);
    __syncthreads();
    if (pass_.parts == 1 || gather_parts(counts)) {
      choose(0, counts, counts[bins - 1] > 0);
      choose(1, counts + (prefix_[0] == prefix_[1] ? 0 : digits), counts[bins - 1] > 0);
    }
  }

 private:
  static constexpr int key_bits = 8 * sizeof(Key);
  static constexpr int digits = 1 << DigitBits;
  static constexpr int bins = 2 * digits + 1;  // the last tells of a NaN
  static constexpr int in_flight = 64 / sizeof(Key);
  static constexpr Key nan = ~Key{0};

  template <class KeyAt>
  __device__ void count(const KeyAt& key_at, unsigned* counts) const {
    constexpr int tile = Threads * in_flight;
    const Key known = pass_.known == 0 ? 0 : nan << (key_bits - pass_.known);
    Key highest = 0;
    const auto tally = [&](Key key) {
      const auto digit = static_cast<unsigned>(key >> shift_) % digits;
      highest = max(highest, key);
      if ((key & known) == prefix_[0]) {
        atomicAdd(counts + digit, 1U);
      } else if ((key & known) == prefix_[1]) {
        atomicAdd(counts + digits + digit, 1U);
      }
    };
    Index first = Index{blockIdx.x % pass_.parts} * tile;
    for (; first + tile <= pass_.length; first += Index{pass_.parts} * tile) {
      Key keys[in_flight];
#pragma unroll
      for (int k = 0; k < in_flight; ++k) {
        keys[k] = unsigned_key<Key>(key_at(first + thread() + Index{k} * Threads, line_));
      }
#pragma unroll
      for (const Key key : keys) {
        tally(key);
      }
    }
    for (Index i = first + thread(); i < pass_.length; i += Threads) {
      tally(unsigned_key<Key>(key_at(i, line_)));
    }
    if (highest == nan) {
      atomicAdd(counts + bins - 1, 1U);
    }
  }

  // True in the one block that ends up with the whole line's counts.
  __device__ bool gather_parts(unsigned* counts) const {
    unsigned* const totals = pass_.totals + line_ * (bins + 1);
    for (int bin = thread(); bin < bins; bin += Threads) {
      if (counts[bin] != 0) {
        atomicAdd(totals + bin, counts[bin]);
      }
    }
    __syncthreads();
    const bool is_last = thread() == 0 && arrives_last(totals + bins, pass_.parts);
    if (__syncthreads_or(static_cast<int>(is_last)) == 0) {
      return false;
    }
    for (int bin = thread(); bin < bins; bin += Threads) {
      counts[bin] = atomicExch(totals + bin, 0U);
    }
    __syncthreads();
    return true;
  }

  // Each thread has a run of digits, and one of them finds the rank in its run.
  __device__ void choose(int which, const unsigned* counts, bool has_nan) const {
    constexpr int each = digits / Threads;
    __shared__ unsigned of_warps[Threads / warp_size];
    unsigned own = 0;
    for (int k = 0; k < each; ++k) {
      own += counts[thread() * each + k];
    }
    unsigned through = own;
    for (int distance = 1; distance < warp_size; distance *= 2) {
      const unsigned more = __shfl_up_sync(~0U, through, distance);
      through += lane() >= distance ? more : 0;
    }
    if (lane() == warp_size - 1) {
      of_warps[warp()] = through;
    }
    __syncthreads();
    for (int w = 0; w < warp(); ++w) {
      through += of_warps[w];
    }
    __syncthreads();
    if (through - own <= rank_[which] && rank_[which] < through) {
      unsigned rank = rank_[which] - (through - own);
      int digit = thread() * each;
      for (; rank >= counts[digit]; ++digit) {
        rank -= counts[digit];
      }
      const Key prefix = prefix_[which] | static_cast<Key>(digit) << shift_;
      pass_.prefixes[2 * line_ + which] = signed_key(has_nan && shift_ == 0 ? nan : prefix);
      pass_.ranks[2 * line_ + which] = rank;
    }
  }

  const RadixPass& pass_;
  Index line_;
  int shift_;
  Key prefix_[2];
  unsigned rank_[2];
};

}  // namespace lazuli::detail::device
