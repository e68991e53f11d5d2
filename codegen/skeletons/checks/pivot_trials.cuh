// The test of pivots.cuh for one matrix, spread over a GPU. Its substitutions run side by side.
#pragma once

#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/common/slabs.cuh>

namespace lazuli::detail::device {

// A unit triangle from one pivot backwards, which is the order in which it is solved.
template <class T>
struct BackFromPivot {
  static constexpr OnDiagonal diagonal = OnDiagonal::unit;

  UnitTriangle<T> a;
  Index pivot;
  SlabSizes sizes{pivot + 1, pivot};

  __device__ void load(Index top, Index left, TileRow<T>& row) const {
    const Index i = pivot - top;
    const Index j = pivot - left;
    const T scale = j >= lane() ? a.scale(j - lane()) : T{};
    const auto element = [&](int down, int across) {
      return 0 <= i - down && i - down < j - across ? a.stored(i - down, j - across) : T{};
    };
    load_tile(a.down != 1, element, row);
#pragma unroll
    for (int k = 0; k < warp_size; ++k) {
      row[k] = row[k] * from_lane(scale, k);
    }
  }
};

template <class T, int Threads>
class PivotTrials {
 public:
  __device__ PivotTrials(const PivotTest<T>& test, TrialList* list, Index* dependent,
                         unsigned* arrivals, Letter* letters)
      : test_(test), list_(list), dependent_(dependent), arrivals_(arrivals), letters_(letters) {}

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
    const Index column = test_.dependent_column(TeamOfWarps{}, [&](Index k) {
      if (thread() == 0) {
        list_->pivots[count] = k;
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
      const int substitution = next % substitutions;
      const int trial = substitution / test_.sides();
      const int side = substitution % test_.sides();
      solve_slab({test_.triangle(side), list_->pivots[trial]}, next / substitutions,
                 rows_of(trial) + side * test_.n,
                 letters_ + substitution * SlabSizes{test_.n, test_.n}.letters(sizeof(T)));
      if (is_last_of(slabs)) {
        give_verdict();
      }
    }
  }

  // NOLINTBEGIN(readability-non-const-parameter): the mailbox writes to the letters
  __device__ static void solve_slab(const BackFromPivot<T>& a, int slab, Row* rows,
                                    Letter* letters) {
    // NOLINTEND(readability-non-const-parameter)
    if (slab >= a.sizes.slabs()) {
      return;
    }
    Row terms{};
    const auto note_terms = [&](const TileRow<T>& row, T x) {
#pragma unroll
      for (int k = 0; k < warp_size; ++k) {
        const T term = row[k] * from_lane(x, k);
        terms.subtract(is_zero(row[k]) ? T{} : term);
      }
    };
    const Index i = a.pivot - Index{slab} * warp_size - lane();
    const T x = Slab<T, Threads, BackFromPivot<T>>(a, slab, letters)
                    .solve(Convert<T>::from(i == a.pivot), note_terms);
    __shared__ Row parts[warps][warp_size];
    parts[warp()][lane()] = terms;
    __syncthreads();
    if (warp() == 0 && i >= 0) {
      for (int other = 1; other < warps; ++other) {
        terms = Row::merge(terms, parts[other][lane()]);
      }
      rows[i] = {x, terms.squares, terms.largest};
    }
  }

  __device__ void give_verdict() const {
    for (int trial = 0; trial < list_->count; ++trial) {
      if (const Index k = list_->pivots[trial]; test_.is_noise(k, rows_of(trial), TeamOfWarps{})) {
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
  Letter* letters_;
};

}  // namespace lazuli::detail::device
