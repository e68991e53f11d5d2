// Scatters that add, in a fixed order and without atomics.
#pragma once
#include <lazuli/codegen/skeletons/scatter/scatter.cuh>

namespace lazuli::detail::device {

// Leaves the sum of each set of lanes with the first of them. In each round, every other lane that
// is left in a set takes in the next.
template <class T, int Count>
__device__ void add_peers(unsigned peers, T (&values)[Count]) {
  const unsigned lower = (1U << lane()) - 1;
  unsigned later = peers & ~lower << 1;
  for (int rank = __popc(peers & lower); __any_sync(~0U, later != 0); rank /= 2) {
#pragma unroll
    for (T& value : values) {
      const T next = from_any_lane(value, __ffs(static_cast<int>(later)) - 1);
      value = later != 0 ? value + next : value;
    }
    later &= __ballot_sync(~0U, rank % 2 == 0);
  }
}

// How the terms lie in memory, and so how a warp loads them.
enum class Terms : unsigned char { down_columns, along_rows };

// Each lane has loaded one column of every so many rows, and gets all the columns of one row.
template <int Warps, class T, int Cols>
__device__ void transpose_rows(T (&terms)[Cols]) {
  __shared__ T tiles[Warps][warp_size][Cols + 1];
  __syncwarp();
#pragma unroll
  for (int k = 0; k < Cols; ++k) {
    tiles[warp()][(k * warp_size + lane()) / Cols][lane() % Cols] = terms[k];
  }
  __syncwarp();
#pragma unroll
  for (int c = 0; c < Cols; ++c) {
    terms[c] = tiles[warp()][lane()][c];
  }
}

// A warp has a range of rows, some columns, and bins for them in shared memory. A lane has a row.
template <class T, int Warps, int Cols, int Steps, Terms How, class Label, class Term>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its loops unroll to selects
__device__ void add_in_bins(Scattering all, Index ranges, const Label& label_at,
                            const Term& term_at, Strided<T> sums) {
  const Index strips = divide_up(all.cols, Cols);
  const Index task = Index{blockIdx.x} * Warps + warp();
  const Index range = task / strips;
  const Index left = task % strips * Cols;
  if (range >= ranges) {
    return;
  }
  const auto count = static_cast<int>(all.bins);
  auto* const bins = shared_memory<Run<T, Cols>>() + warp() * count;
  for (int bin = lane(); bin < count; bin += warp_size) {
    bins[bin] = {};
  }
  const Index length = divide_up(all.rows, ranges * warp_size) * warp_size;
  const Index end = lesser((range + 1) * length, all.rows);
  for (Index first = range * length; first < end; first += Index{Steps} * warp_size) {
    int labels[Steps];
    Run<T, Cols> terms[Steps];
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      const Index i = first + Index{k} * warp_size + lane();
      const Index label = label_at(lesser(i, end - 1), 0);
      labels[k] = i < end && all.holds(label) ? static_cast<int>(label) : -1;
#pragma unroll
      for (int c = 0; c < Cols; ++c) {
        const bool is_transposed = How == Terms::along_rows;
        const Index row = is_transposed ? i - lane() + (c * warp_size + lane()) / Cols : i;
        const Index col = left + (is_transposed ? lane() % Cols : c);
        terms[k].at[c] = term_at(lesser(row, end - 1), lesser(col, all.cols - 1));
      }
    }
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if constexpr (How == Terms::along_rows) {
        transpose_rows<Warps>(terms[k].at);
      }
      const unsigned peers = __match_any_sync(~0U, labels[k]);
      add_peers(peers, terms[k].at);
      __syncwarp();
      if (labels[k] >= 0 && __ffs(static_cast<int>(peers)) - 1 == lane()) {
        Run<T, Cols> bin = bins[labels[k]];
#pragma unroll
        for (int c = 0; c < Cols; ++c) {
          bin.at[c] = bin.at[c] + terms[k].at[c];
        }
        bins[labels[k]] = bin;
      }
    }
  }
  __syncwarp();
  for (int bin = lane(); bin < count; bin += warp_size) {
    const Run<T, Cols> own = bins[bin];
#pragma unroll
    for (int c = 0; c < Cols; ++c) {
      if (left + c < all.cols) {
        sums(bin + (left + c) * count, range) = own.at[c];
      }
    }
  }
}

// Adds a few terms to their bins. Loading all of those first takes one wait in place of several, so
// a term whose bin has just changed takes it from the registers.
template <int Count, class T>
__device__ void add_in_turn(T* bins, const int (&places)[Count], const T* terms) {
  T sums[Count];
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    sums[k] = bins[places[k]];
  }
#pragma unroll
  for (int k = 0; k < Count; ++k) {
#pragma unroll
    for (int earlier = 0; earlier < k; ++earlier) {
      sums[k] = places[earlier] == places[k] ? sums[earlier] : sums[k];
    }
    sums[k] = sums[k] + terms[k];
    bins[places[k]] = sums[k];
  }
}

// As add_in_bins, where a block is one warp and a lane has a column, so that no two lanes share a
// bin. Rows that are left out go to a spare one. It loads `Rows` of them while it adds as many, and
// there are at least so many.
template <int Rows, class T, class Label, class Term>
__device__ void add_rows_in_bins(Scattering all, Index ranges, const Label& label_at,
                                 const Term& term_at, Strided<T> sums) {
  constexpr int pitch = warp_size + 1;
  constexpr int at_once = 4;
  struct Group {
    T terms[Rows];
    Index label;  // of one row for each lane
  };
  const Index strips = divide_up(all.cols, warp_size);
  const Index range = blockIdx.x / strips;
  const Index left = blockIdx.x % strips * warp_size;
  const auto count = static_cast<int>(all.bins);
  T* const bins = shared_memory<T>();
  for (int bin = 0; bin <= count; ++bin) {
    bins[bin * pitch + lane()] = {};
  }
  // The last rows are loaded as a whole group, and the labels say which of them count.
  const auto load = [&](Index first) {
    const Index top = lesser(first, all.rows - Rows);
    const Index own = top + lane() % Rows;
    Group group;
    group.label = own >= first ? label_at(own, 0) : -1;
#pragma unroll
    for (int k = 0; k < Rows; ++k) {
      group.terms[k] = term_at(top + k, lesser(left + lane(), all.cols - 1));
    }
    return group;
  };
  // The ranges take turns, so that the warps which run together read neighbouring memory.
  Group next = load(range * Rows);
  for (Index first = range * Rows; first < all.rows; first += ranges * Rows) {
    const Group group = next;
    next = load(first + ranges * Rows);
    const int own_bin = all.holds(group.label) ? static_cast<int>(group.label) : count;
#pragma unroll
    for (int k = 0; k < Rows; k += at_once) {
      int places[at_once];
#pragma unroll
      for (int e = 0; e < at_once; ++e) {
        places[e] = from_any_lane(own_bin * pitch, k + e);
      }
      add_in_turn(bins + lane(), places, group.terms + k);
    }
  }
  __syncwarp();
  for (int c = 0; c < warp_size && left + c < all.cols; ++c) {
    for (int bin = lane(); bin < count; bin += warp_size) {
      sums(bin + (left + c) * count, range) = bins[bin * pitch + c];
    }
  }
}

// What each stretch of rows leaves to the next launch: the run that goes on past its end, if any.
template <class T>
struct Unfinished {
  Index* labels;
  T* sums;  // [stretch][column]
};

// Equal labels are neighbours. A thread has a stretch of rows in one column, and adds each run that
// ends there to the target. So no two threads of a launch write one element.
template <class T, int Threads, int Across, int Stretch, class Label, class Term, class Target>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its loops unroll to selects
__device__ void add_in_runs(Scattering all, const Label& label_at, const Term& term_at,
                            Strided<Target> target, Unfinished<T> unfinished) {
  const auto strips = static_cast<unsigned>(divide_up(all.cols, Across));
  const Index j = Index{blockIdx.x % strips} * Across + thread() % Across;
  const Index stretch = Index{blockIdx.x / strips} * (Threads / Across) + thread() / Across;
  if (j >= all.cols || stretch * Stretch >= all.rows) {
    return;
  }
  T sum{};
  Index open = -1;
#pragma unroll 1
  for (Index first = stretch * Stretch; first < lesser((stretch + 1) * Stretch, all.rows);
       first += rows_at_once) {
    Index labels[rows_at_once + 1];
    T terms[rows_at_once];
#pragma unroll
    for (int k = 0; k <= rows_at_once; ++k) {
      const Index label = label_at(lesser(first + k, all.rows - 1), 0);
      labels[k] = first + k < all.rows && all.holds(label) ? label : -1;
    }
    Target olds[rows_at_once];
#pragma unroll
    for (int k = 0; k < rows_at_once; ++k) {
      terms[k] = term_at(lesser(first + k, all.rows - 1), j);
      olds[k] = labels[k] >= 0 && labels[k] != labels[k + 1] ? target(labels[k], j) : Target{};
    }
#pragma unroll
    for (int k = 0; k < rows_at_once; ++k) {
      sum = sum + terms[k];
      if (labels[k] >= 0 && labels[k] != labels[k + 1]) {
        target(labels[k], j) = Convert<Target>::from(Convert<T>::from(olds[k]) + sum);
      }
      open = labels[k] == labels[k + 1] ? labels[k] : -1;
      sum = open >= 0 ? sum : T{};
    }
  }
  if (j == 0) {
    unfinished.labels[stretch] = open;
  }
  unfinished.sums[stretch * all.cols + j] = sum;
}

}  // namespace lazuli::detail::device
