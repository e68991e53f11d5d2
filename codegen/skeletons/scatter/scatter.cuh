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

// The first launch gives each label that occurs some row, so the marks need no clearing. The second
// raises that to the last.
enum class Marking : unsigned char { any, last };

template <class Label>
__device__ void mark_rows(Scattering all, Marking which, const Label& label_at, Index* marks) {
  const Index i = Index{blockIdx.x} * blockDim.x + thread();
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

// The threads stand `Down` by `Across`, and each has so many rows and columns.
template <int Down, int Across, int Rows, int Cols, class Label, class Term, class T>
__device__ void overwrite_rows(Scattering all, const Label& label_at, const Term& term_at,
                               const Index* marks, Strided<T> target) {
  const auto strips = static_cast<unsigned>(divide_up(all.cols, Index{Across} * Cols));
  const Index left = Index{blockIdx.x % strips} * Across * Cols + thread() % Across;
  const Index top = Index{blockIdx.x / strips} * Down * Rows + thread() / Across;
  Index labels[Rows];
  T terms[Rows][Cols];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    const Index i = lesser(top + Index{r} * Down, all.rows - 1);
    labels[r] = label_at(i, 0);
#pragma unroll
    for (int c = 0; c < Cols; ++c) {
      terms[r][c] = Convert<T>::from(term_at(i, lesser(left + Index{c} * Across, all.cols - 1)));
    }
  }
  bool is_last[Rows];
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
    is_last[r] = (all.holds(labels[r]) ? marks[labels[r]] : -1) == top + Index{r} * Down;
  }
#pragma unroll
  for (int r = 0; r < Rows; ++r) {
#pragma unroll
    for (int c = 0; c < Cols; ++c) {
      if (is_last[r] && left + Index{c} * Across < all.cols) {
        target(labels[r], left + Index{c} * Across) = terms[r][c];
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
