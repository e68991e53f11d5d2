// Scatters that need no order: overwriting, where the last row wins, and counting.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/table.cuh>

namespace lazuli::detail::device {

struct Scattering {
  Index rows;  // these two are of the terms
  Index cols;
  Index bins;

  [[nodiscard]] __device__ bool holds(Index label) const {
    return TableBounds::is_below(label, bins);
  }
};

// A thread has so many loads in flight.
inline constexpr int rows_at_once = 8;

// A first launch can give each label that occurs some row, so that the marks need no clearing. The
// second raises that to the last. It starts from the end, so that a repeated label needs few
// atomics.
enum class Marking : unsigned char { any, last };

template <class Label>
__device__ void mark_rows(Scattering all, Marking which, const Label& label_at, Index* marks) {
  const Index i = Index{gridDim.x - 1 - blockIdx.x} * blockDim.x + thread();
  const Index label = i < all.rows ? label_at(i, 0) : -1;
  if (!all.holds(label)) {
    return;
  }
  if (which == Marking::any) {
    marks[label] = i;
  } else if (marks[label] < i) {
    atomicMax(reinterpret_cast<long long*>(marks + label), static_cast<long long>(i));
  }
}

// Whose rows a kernel visits in order.
enum class Visiting : unsigned char { terms, target };

// The threads stand `Down` by `Across`, and each has so many rows and columns.
template <Visiting Order, int Down, int Across, int Rows, int Cols, class Label, class Term,
          class T>
// NOLINTNEXTLINE(readability-function-cognitive-complexity): its loops unroll to selects
__device__ void overwrite_rows(Scattering all, const Label& label_at, const Term& term_at,
                               const Index* marks, Strided<T> target) {
  constexpr bool pulls = Order == Visiting::target;
  const Index rows = pulls ? all.bins : all.rows;
  const auto strips = static_cast<unsigned>(divide_up(all.cols, Index{Across} * Cols));
  // Columns that lie along memory take turns, so that each stays in the cache while it is used.
  const unsigned bands = gridDim.x / strips;
  const Index strip = Across == 1 ? blockIdx.x / bands : blockIdx.x % strips;
  const Index band = Across == 1 ? blockIdx.x % bands : blockIdx.x / strips;
  const Index left = strip * Across * Cols + thread() % Across;
  const Index top = band * Down * Rows + thread() / Across;
  Index others[Rows];  // the rows on the other side
  T terms[Rows][Cols];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const Index i = lesser(top + Index{r} * Down, rows - 1);
    others[r] = pulls ? marks[i] : label_at(i, 0);
#pragma unroll
    for (int c = 0; c < Cols; ++c) {
      terms[r][c] = Convert<T>::from(term_at(pulls ? greater<Index>(others[r], 0) : i,
                                             lesser(left + Index{c} * Across, all.cols - 1)));
    }
  }
  bool is_last[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const Index i = top + Index{r} * Down;
    is_last[r] =
        pulls ? i < rows && others[r] >= 0 : (all.holds(others[r]) ? marks[others[r]] : -1) == i;
  }
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
#pragma unroll
    for (int c = 0; c < Cols; ++c) {
      if (is_last[r] && left + Index{c} * Across < all.cols) {
        target(pulls ? top + Index{r} * Down : others[r], left + Index{c} * Across) = terms[r][c];
      }
    }
  }
}

// A block counts in shared memory first, if there is room for its bins.
enum class Counting : unsigned char { on_chip, in_place };

template <int Threads, Counting Where, class Label>
__device__ void count_rows(Scattering all, const Label& label_at, Strided<Index> target) {
  constexpr int tile = Threads * rows_at_once;
  auto* const counts = shared_memory<unsigned>();
  const int own_bins = Where == Counting::on_chip ? static_cast<int>(all.bins) : 0;
  const auto add = [&](Index label, unsigned count) {
    atomicAdd(reinterpret_cast<unsigned long long*>(&target(label, 0)), count);
  };
  const auto tally = [&](Index label) {
    if (Where == Counting::on_chip && all.holds(label)) {
      atomicAdd(counts + static_cast<int>(label), 1U);
    } else if (all.holds(label)) {
      add(label, 1);
    }
  };
  for (int bin = thread(); bin < own_bins; bin += Threads) {
    counts[bin] = 0;
  }
  __syncthreads();
  Index first = Index{blockIdx.x} * tile;
  for (; first + tile <= all.rows; first += Index{gridDim.x} * tile) {
    Index labels[rows_at_once];
#pragma unroll
    for (int k = 0; k < rows_at_once; ++k) {
      labels[k] = label_at(first + thread() + Index{k} * Threads, 0);
    }
#pragma unroll
    for (const Index label : labels) {
      tally(label);
    }
  }
  for (Index i = first + thread(); i < all.rows; i += Threads) {
    tally(label_at(i, 0));
  }
  __syncthreads();
  for (int bin = thread(); bin < own_bins; bin += Threads) {
    if (counts[bin] != 0) {
      add(bin, counts[bin]);
    }
  }
}

}  // namespace lazuli::detail::device
