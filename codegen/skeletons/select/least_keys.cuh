// A warp streams through a part of a line, and keeps the least keys so far in order in its
// registers. Few keys of a long line ever get into that list.
#pragma once
#include <lazuli/codegen/skeletons/select/keys.cuh>

namespace lazuli::detail::device {

struct LineParts {
  Index lines;
  int length;
  int parts;
  int kept;
};

// Whether neighbours in memory are in one line, or in neighbouring lines.
enum class KeysRun : unsigned char { along, across };

// Each lane has `Each` neighbours of the list.
template <class Key, int Each, int Warps, KeysRun How>
class LeastKeys {
 public:
  __device__ explicit LeastKeys(LineParts all) : all_(all) {
    const unsigned task = How == KeysRun::along ? blockIdx.x * Warps + warp() : blockIdx.x;
    part_ = task % all.parts;
    line_ = How == KeysRun::along ? task / all.parts : Index{task / all.parts} * Warps + warp();
#pragma unroll
    for (Entry& entry : list_) {
      entry = {highest, nowhere};
    }
  }

  template <class KeyAt>
  __device__ void run(const KeyAt& key_at, Strided<Index> found, Strided<Index> positions) {
    if (How == KeysRun::along && line_ >= all_.lines) {
      return;
    }
    const unsigned length = all_.length / all_.parts;
    const unsigned start = part_ * length;
    const unsigned end = part_ + 1 == all_.parts ? all_.length : start + length;
    Batch next = load(key_at, start, end);
    for (unsigned first = start; first < end; first += batch * warp_size) {
      const Batch keys = transposed(next);
      next = load(key_at, first + batch * warp_size, end);
      take_in(keys, first);
    }
    // The highest key is below no other, so it has not gone in yet.
    for (unsigned i = start; bar_.position == nowhere && i < end && line_ < all_.lines; ++i) {
      if (unsigned_key<Key>(key_at(i, line_)) == highest) {
        insert({highest, i});
      }
    }
#pragma unroll
    for (int e = 0; e < Each; ++e) {
      if (const int rank = lane() * Each + e; rank < all_.kept && line_ < all_.lines) {
        found(Index{part_} * all_.kept + rank, line_) = signed_key(list_[e].key);
        positions(Index{part_} * all_.kept + rank, line_) = list_[e].position;
      }
    }
  }

 private:
  static constexpr int batch = 8;  // keys for each lane
  static constexpr Key highest = ~Key{0};
  static constexpr unsigned nowhere = ~0U;

  struct Batch {
    Key at[batch];
  };

  struct Entry {
    Key key;
    unsigned position;

    __device__ bool operator<(Entry other) const {
      return key < other.key || (key == other.key && position < other.position);
    }
  };

  // Across memory, neighbouring threads load neighbouring lines.
  __device__ static int loaded_row() { return How == KeysRun::along ? lane() : thread() / Warps; }

  template <class KeyAt>
  __device__ Batch load(const KeyAt& key_at, unsigned first, unsigned end) const {
    const Index line =
        How == KeysRun::along ? line_ : lesser(line_ - warp() + thread() % Warps, all_.lines - 1);
    const Index top = first + loaded_row();
    Batch keys;
    if (first + batch * warp_size <= end) {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        keys.at[k] = unsigned_key<Key>(key_at(top + Index{k} * warp_size, line));
      }
    } else {
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        const Index i = top + Index{k} * warp_size;
        keys.at[k] = i < Index{end} ? unsigned_key<Key>(key_at(i, line)) : highest;
      }
    }
    return keys;
  }

  __device__ static Batch transposed(Batch keys) {
    if constexpr (How == KeysRun::across) {
      __shared__ Key tile[Warps][batch * warp_size + warp_size / Warps];
      __syncthreads();
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        tile[thread() % Warps][k * warp_size + loaded_row()] = keys.at[k];
      }
      __syncthreads();
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        keys.at[k] = tile[warp()][k * warp_size + lane()];
      }
    }
    return keys;
  }

  // The batch's least keys go in first, so at most a list's worth goes in, whatever their order.
  // A key that ties with the bar comes after it.
  __device__ void take_in(Batch keys, unsigned first) {
    for (;;) {
      Key own = keys.at[0];
#pragma unroll
      for (const Key key : keys.at) {
        own = min(own, key);
      }
      const Key least = least_of_warp(own);
      if (least >= bar_.key) {
        return;
      }
      const unsigned own_lane = lane();
      unsigned row = nowhere / warp_size;
#pragma unroll
      for (int k = batch - 1; k >= 0; --k) {
        row = keys.at[k] == least ? k : row;
      }
      const unsigned place = least_of_warp(row * warp_size + own_lane);
      row = place % warp_size == own_lane ? row : nowhere;
#pragma unroll
      for (unsigned k = 0; k < batch; ++k) {
        keys.at[k] = row == k ? highest : keys.at[k];
      }
      insert({least, first + place});
    }
  }

  template <class Number>
  __device__ static Number least_of_warp(Number own) {
#if __CUDA_ARCH__ >= 800
    if constexpr (is_same<Number, unsigned>) {
      own = __reduce_min_sync(~0U, own);
    } else
#endif
    {
#pragma unroll
      for (int distance = warp_size / 2; distance > 0; distance /= 2) {
        own = min(own, __shfl_xor_sync(~0U, own, distance));
      }
    }
    return own;
  }

  __device__ void insert(Entry entry) {
    const Entry of_lower_lane = from_any_lane(list_[Each - 1], lane() - 1);
#pragma unroll
    for (int e = Each - 1; e >= 0; --e) {
      const Entry before = e > 0 ? list_[e > 0 ? e - 1 : 0] : of_lower_lane;
      if ((e > 0 || lane() > 0) && entry < before) {
        list_[e] = before;
      } else if (entry < list_[e]) {
        list_[e] = entry;
      }
    }
    bar_ = from_any_lane(list_[Each - 1], (all_.kept - 1) / Each);
  }

  LineParts all_;
  Index line_;
  unsigned part_;
  Entry list_[Each];
  Entry bar_ = {highest, nowhere};  // which a key has to be below to matter
};

}  // namespace lazuli::detail::device
