// The skeleton of a loop with reductions.
//
// The patches that share results form a band, and each block takes a few patches of one band.
// Threads merge their terms, then a block its threads, then the last block of each group merges
// that group, level by level. No chain of merges is long, so a sum's error grows like log n. Their
// order is fixed, and atomics only count arrivals, so every run gives the same bits.
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/loop/patch.cuh>

namespace lazuli::detail::device {

struct PartialSums {
  int blocks_per_band;
  int patches_per_block;
  void* partials;      // [band][2*blocks_per_band][result], for all the levels
  unsigned* arrivals;  // [band][blocks_per_band]; zero before and after the kernel
};

template <class Patch, ReduceTo Kept, class State>
class Reduction {
 public:
  __device__ Reduction(Index rows, Index cols, PartialSums sums)
      : rows_(rows), cols_(cols), sums_(sums) {
    // Neighbouring blocks are neighbours in memory.
    const unsigned bands = gridDim.x / sums.blocks_per_band;
    band_ = Kept == ReduceTo::per_row ? blockIdx.x % bands : blockIdx.x / sums.blocks_per_band;
    part_ = static_cast<int>(Kept == ReduceTo::per_row ? blockIdx.x / bands
                                                       : blockIdx.x % sums.blocks_per_band);
  }

  // Calls finish(k, state) once for each result k.
  template <class Formula, class Finish, class... Arrays>
  __device__ void run(const Formula& formula, const Finish& finish, const Arrays&... arrays) const {
    States states = merge_patches(formula, arrays...);
    merge_threads(states);
    if (!merge_blocks(states) || sharer() != 0) {
      return;
    }
#pragma unroll
    for (int s = 0; s < slots; ++s) {
      const Index k = Index{band_} * results + result(s);
      if (Kept == ReduceTo::scalar || k < (Kept == ReduceTo::per_row ? rows_ : cols_)) {
        finish(k, states.at[s]);
      }
    }
  }

 private:
  // Picks one of three by what is kept.
  __device__ static constexpr int by_kept(int nothing, int rows, int cols) {
    if (Kept == ReduceTo::scalar) {
      return nothing;
    }
    return Kept == ReduceTo::per_row ? rows : cols;
  }

  static constexpr int down = Patch::threads_down;
  static constexpr int results = by_kept(1, Patch::height, Patch::breadth);
  static constexpr int slots = by_kept(1, Patch::rows_per_thread, Patch::cols_per_thread);
  // The threads that work on the same results are this many, and this far apart.
  static constexpr int sharers = by_kept(Patch::threads, Patch::threads / down, down);
  static constexpr int spacing = by_kept(1, down, 1);
  static constexpr int group_size = 16 * sharers;

  __device__ static int sharer() { return thread() / spacing % sharers; }
  __device__ static int result(int s) { return by_kept(0, Patch::row(s), Patch::col(s)); }

  // One for each of this thread's results.
  struct States {
    __device__ States() {
#pragma unroll
      for (State& state : at) {
        state = State::none();
      }
    }
    __device__ void add(int s, const State& more) { at[s] = State::merge(at[s], more); }

    State at[slots];
  };

  template <class Formula, class... Arrays>
  __device__ States merge_patches(const Formula& formula, const Arrays&... arrays) const {
    const Index patches_down = divide_up(rows_, Patch::height);
    const Index first = Index{part_} * sums_.patches_per_block;
    Index i = Kept == ReduceTo::per_row ? band_ : first;
    Index j = Kept == ReduceTo::per_row ? first : band_;
    if (Kept == ReduceTo::scalar && cols_ > Patch::breadth) {
      j = first / patches_down;
      i = first - j * patches_down;
    }

    States total;
#pragma unroll 1
    for (int k = 0; k < sums_.patches_per_block && i < patches_down && j * Patch::breadth < cols_;
         ++k) {
      States of_patch;
      const auto sink = [&](int r, int c, const State& term) {
        of_patch.add(by_kept(0, r, c), term);
      };
      if constexpr (const Patch patch(rows_, cols_, i, j); (is_pairs<Arrays> || ...)) {
        patch.run_many(formula, sink, arrays...);
      } else {
        patch.run(formula, sink, arrays...);
      }
#pragma unroll
      for (int s = 0; s < slots; ++s) {
        total.add(s, of_patch.at[s]);
      }
      ++(Kept == ReduceTo::per_row ? j : i);
      if (Kept == ReduceTo::scalar && i == patches_down) {
        i = 0;
        ++j;
      }
    }
    return total;
  }

  __device__ static State from_lane_after(const State& state, int distance) {
    int words[sizeof(State) / sizeof(int)];
    memcpy(words, &state, sizeof words);
#pragma unroll
    for (int& word : words) {
      word = __shfl_down_sync(~0U, word, distance);
    }
    State received;
    memcpy(&received, words, sizeof words);
    return received;
  }

  // Leaves the block's states with the first sharer.
  __device__ static void merge_threads(States& states) {
    constexpr int reach = sharers * spacing;
    constexpr int between_warps = spacing > warp_size ? spacing : warp_size;
#pragma unroll
    for (int s = 0; s < slots; ++s) {
#pragma unroll
      for (int distance = spacing; distance < reach && distance < warp_size; distance *= 2) {
        states.add(s, from_lane_after(states.at[s], distance));
      }
      if constexpr (reach > between_warps) {
        State* const shared = shared_memory<State>();
        shared[thread()] = states.at[s];
        __syncthreads();
        if (sharer() == 0) {
#pragma unroll
          for (int distance = between_warps; distance < reach; distance += between_warps) {
            states.add(s, shared[thread() + distance]);
          }
        }
        __syncthreads();
      }
    }
  }

  // True in the one block that ends up with the whole band's states.
  __device__ bool merge_blocks(States& states) const {
    const Index first = Index{band_} * sums_.blocks_per_band;
    State* partials = static_cast<State*>(sums_.partials) + 2 * first * results;
    unsigned* arrivals = sums_.arrivals + first;
    for (int count = sums_.blocks_per_band, part = part_; count > 1;) {
      const int group = part / group_size;
      const int members = min(group_size, count - group * group_size);
      if (sharer() == 0) {
#pragma unroll
        for (int s = 0; s < slots; ++s) {
          partials[Index{part} * results + result(s)] = states.at[s];
        }
      }
      __syncthreads();
      const bool is_last = thread() == 0 && arrives_last(arrivals + group, members);
      if (__syncthreads_or(static_cast<int>(is_last)) == 0) {
        return false;
      }
      states = gather(partials + Index{group} * group_size * results, members);
      merge_threads(states);

      partials += Index{count} * results;
      count = static_cast<int>(divide_up(count, group_size));
      arrivals += count;
      part = group;
    }
    return true;
  }

  __device__ static States gather(const State* partials, int members) {
    States states;
#pragma unroll 4
    for (int member = sharer(); member < members; member += sharers) {
#pragma unroll
      for (int s = 0; s < slots; ++s) {
        states.add(s, partials[member * results + result(s)]);
      }
    }
    return states;
  }

  Index rows_;
  Index cols_;
  PartialSums sums_;
  unsigned band_;
  int part_;
};

}  // namespace lazuli::detail::device
