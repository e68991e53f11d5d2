// The test of pivots.cuh for one matrix, spread over a GPU. Each substitution is cut into slabs of
// 32 rows. A block takes one slab, and subtracts the terms of those below it as they are solved.
//
//   | \ . . . |  slab 2 waits for 0 and 1
//   |   \ . . |  slab 1 waits for 0
//   |     \ . |  slab 0 ends in the pivot's row
#pragma once

#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

template <class T, int Threads>
class PivotTrials {
 public:
  __device__ PivotTrials(const PivotTest<T>& test, TrialList* list, Index* dependent,
                         unsigned* arrivals)
      : test_(test), list_(list), dependent_(dependent), arrivals_(arrivals) {}

  // Each warp screens one pivot, and the last block to finish lists those to try.
  __device__ void run(TrialStage stage) const {
    if (stage != TrialStage::trials) {
      const Index k = (Index{blockIdx.x} * Threads + thread()) / warp_size;
      if (k < test_.n) {
        test_.screen(k, WarpTeam{});
      }
      if (!is_last_of(static_cast<int>(gridDim.x))) {
        return;
      }
      list_trials();
    }
    if (stage != TrialStage::screen && list_->count > 0) {
      take_slabs();
    }
  }

 private:
  using Row = SolvedRow<T>;
  static constexpr int warps = Threads / warp_size;

  [[nodiscard]] __device__ bool is_last_of(int arrivals) const {
    __syncthreads();
    return BlockTeam::any(thread() == 0 && arrives_last(arrivals_, arrivals));
  }

  // Every thread gets what the first one reads.
  template <class Read>
  __device__ static int from_first_thread(const Read& read) {
    __shared__ int value;
    __syncthreads();
    if (thread() == 0) {
      value = read();
    }
    __syncthreads();
    return value;
  }

  [[nodiscard]] __device__ Row* rows_of(int trial) const {
    return reinterpret_cast<Row*>(list_ + 1) + 2 * test_.n * trial;
  }

  __device__ void list_trials() const {
    int count = 0;
    const Index column = test_.dependent_column(BlockTeam{}, [&](Index k) {
      if (thread() == 0) {
        list_->trials[count] = {k, {0, 0}};
      }
      ++count;
      return false;
    });
    if (thread() == 0) {
      *dependent_ = column;
      list_->count = count;
      list_->slabs_taken = 0;
    }
    __syncthreads();
  }

  // Slabs are taken in the order in which they can be solved, so none waits for one not begun.
  __device__ void take_slabs() const {
    const int substitutions = list_->count * test_.sides();
    const int slabs = substitutions * static_cast<int>(divide_up(test_.n, warp_size));
    const auto take = [&] { return atomicAdd(&list_->slabs_taken, 1); };
    for (int next = from_first_thread(take); next < slabs; next = from_first_thread(take)) {
      const int trial = next % substitutions / test_.sides();
      const int side = next % test_.sides();
      solve_slab(test_.triangle(side), list_->trials[trial].pivot, next / substitutions,
                 rows_of(trial) + side * test_.n, &list_->trials[trial].slabs_solved[side]);
      if (is_last_of(slabs)) {
        give_verdict();
      }
    }
  }

  __device__ static void solve_slab(const UnitTriangle<T>& a, Index k, int slab, Row* rows,
                                    volatile int* solved) {
    const auto top_of = [&](int which) { return k + 1 - Index{which + 1} * warp_size; };
    const Index top = top_of(slab);
    if (top <= -warp_size) {
      return;
    }
    __shared__ T square[warp_size][warp_size];
    __shared__ Row parts[warps][warp_size];
    constexpr int share = warp_size / warps;  // of a tile's columns, for each warp
    T elements[share];
    const Index i = top + lane();
    const auto element = [&](Index j) {
      return i >= 0 && i < j ? a.stored(i, j) * a.scale(j) : T{};
    };
    for (int c = warp(); c < warp_size; c += warps) {
      square[c][lane()] = element(top + c);
    }
    Row row{};
    for (int source = 0, seen = 0; source < slab; ++source) {
      const Index left = top_of(source) + Index{warp()} * share;
      for (int c = 0; c < share; ++c) {
        elements[c] = element(left + c);
      }
      if (seen <= source) {
        seen = from_first_thread([&] { return wait_until_past(source, solved); });
      }
      for (int c = 0; c < share; ++c) {
        row.subtract(elements[c] * rows[left + c].rest);
      }
    }
    parts[warp()][lane()] = row;
    __syncthreads();
    if (warp() != 0) {
      return;
    }
    for (int other = 1; other < warps; ++other) {
      row = Row::merge(row, parts[other][lane()]);
    }
    row.rest = row.rest + Convert<T>::from(i == k);
    for (int c = warp_size - 1; c > 0; --c) {
      if (lane() == c) {
        square[c][c] = row.rest;
      }
      __syncwarp();
      if (lane() < c) {
        row.subtract(square[c][lane()] * square[c][c]);
      }
    }
    const T x = row.rest;
    row.subtract(x);  // the term on the diagonal
    if (i >= 0) {
      rows[i] = {x, row.squares, row.largest};
    }
    __threadfence();
    __syncwarp();
    if (lane() == 0) {
      *solved = slab + 1;
    }
  }

  __device__ static int wait_until_past(int count, const volatile int* counter) {
    int seen = *counter;
    while (seen <= count) {
      seen = *counter;
    }
    __threadfence();
    return seen;
  }

  __device__ void give_verdict() const {
    for (int trial = 0; trial < list_->count; ++trial) {
      if (const Index k = list_->trials[trial].pivot;
          test_.is_noise(k, rows_of(trial), BlockTeam{})) {
        if (thread() == 0) {
          *dependent_ = k + 1;
        }
        return;
      }
    }
  }

  PivotTest<T> test_;
  TrialList* list_;
  Index* dependent_;
  unsigned* arrivals_;
};

}  // namespace lazuli::detail::device
