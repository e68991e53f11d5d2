// One task of a band's solve: a block takes some flights of one level up or down.
#pragma once
#include <lazuli/codegen/skeletons/bands/band_rows.cuh>
#include <lazuli/codegen/skeletons/bands/front.cuh>
#include <lazuli/codegen/skeletons/bands/notes.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>

namespace lazuli::detail::device::stairs {

template <bool IsNarrow>
__device__ auto team_for() {
  if constexpr (IsNarrow) {
    return Alone{};
  } else {
    return BlockTeam{};
  }
}

// A team is one thread, with `Fixed` sizes, or else the block.
template <class T, class Diagonals, Pivoting How, Sizes Fixed, int Threads>
class Flights {
 public:
  static constexpr bool is_narrow = Fixed.width() > 0;
  static constexpr int teams = is_narrow ? Threads : 1;

  __device__ Flights(const System<T, Diagonals>& system, const Storage<T>& storage, Sizes sizes,
                     const Sweep& sweep, const Level& level, Index group, Index task)
      : system_(system),
        storage_(storage),
        sizes_(is_narrow ? Fixed : sizes),
        sweep_(sweep),
        level_(level),
        group_(group),
        flight_(task * teams + team()),
        first_(flight_ * sizes_.flight),
        count_(static_cast<int>(max(min(level.stairs - first_, Index{sizes_.flight}), Index{0}))),
        rows_(static_cast<int>(
                  min(level.stairs - task * teams * sizes_.flight, Index{teams} * sizes_.flight)) *
              width()),
        staged_(system, sizes_, teams, task * teams * sizes_.flight_rows(),
                is_narrow ? shared_memory<T>()
                          : room() + sizes_.room_of_a_block() - sizes_.staged_size(1)) {
    if (level.number == 0) {
      stage();
    }
  }

  // The front of a block is in shared memory if that has room.
  __device__ void go_up(bool has_shared_front) const {
    T registers[is_narrow ? Fixed.front_size() : 1];
    const Front<T, Team, How, Way::up> front(
        sizes_, is_narrow ? registers : front_of_block(has_shared_front));
    if (count_ == 0) {
      return;
    }
    level_.number == 0 ? join_all(front, staged_stairs()) : join_all(front, stored_stairs());
    if (!level_.is_top) {
      leave_stair(front);
    }
  }

  __device__ void go_down(bool has_shared_front) const {
    T front[is_narrow ? Fixed.front_size() : 1];
    T pivot_rows[is_narrow ? Fixed.pivot_rows_size() : 1];
    T runs[is_narrow ? Fixed.runs_size() : 1];
    T* const after_front = room() + sizes_.front_size();
    const Descent<T, Team, How> descent(sizes_,
                                        is_narrow ? front : front_of_block(has_shared_front),
                                        is_narrow ? pivot_rows : after_front,
                                        is_narrow ? runs : after_front + sizes_.pivot_rows_size());
    if (count_ > 0) {
      for_each_in_a_run([&](int j, int side) {
        // The top level has no outer runs.
        const T last = level_.is_top ? T{} : run(count_, j, side);
        descent.unknown(0, j, side) = level_.is_top ? T{} : run(0, j, side);
#pragma unroll
        for (int k = 1; k <= sizes_.flight; ++k) {
          descent.unknown(k, j, side) = last;
        }
      });
      level_.number == 0 ? descent.solve(count_, staged_stairs())
                         : descent.solve(count_, stored_stairs());
      leave_unknowns(descent);
    }
    if (level_.number == 0) {
      __syncthreads();
      write_unknowns();
    }
  }

 private:
  using R = RealOf<T>;
  using Team = decltype(team_for<is_narrow>());

  __device__ static int team() { return is_narrow ? thread() : 0; }
  [[nodiscard]] __device__ int width() const { return sizes_.width(); }
  [[nodiscard]] __device__ Index first_side() const { return group_ * sizes_.sides; }
  [[nodiscard]] __device__ T* room() const {
    return storage_.rooms + blockIdx.x * sizes_.room_of_a_block();
  }
  [[nodiscard]] __device__ T* front_of_block(bool is_shared) const {
    return is_shared ? shared_memory<T>() : room();
  }

  // Neighbouring threads read neighbouring elements: of their flights, or of one stair.
  [[nodiscard]] __device__ T& stored(const Level& level, Index flight, int k, int i, int j) const {
    T* const first =
        storage_.stairs + (group_ * storage_.stairs_each + level.start) * sizes_.stair_size();
    const int e = k * sizes_.stair_size() + i * (sizes_.stair_size() / width()) + j;
    return first[is_narrow ? e * level.flights(sizes_.flight) + flight
                           : flight * sizes_.flight * sizes_.stair_size() + e];
  }

  [[nodiscard]] __device__ auto staged_stairs() const {
    return [this](int k, int i, int j) { return staged_.stair(team(), k, i, j); };
  }
  [[nodiscard]] __device__ auto stored_stairs() const {
    return [this](int k, int i, int j) { return stored(level_, flight_, k, i, j); };
  }

  template <class Front, class Stairs>
  __device__ void join_all(const Front& front, const Stairs& stairs) const {
    front.start([&](int i, int j) { return stairs(0, i, j); });
    bool is_suspect = false;
    bool is_odd = false;
#pragma unroll 1
    for (int k = 1; k < count_; ++k) {
      front.stack([&](int i, int j) { return stairs(k, i, j); });
      front.join([&](int c, bool is_exchanged) {
        if (Team::rank() == 0) {
          is_odd = is_odd != is_exchanged;
          is_suspect |= note_pivot(k, c, front.at(c, c), front.at(c, front.stair_cols() - 1));
        }
      });
      is_suspect |= How == Pivoting::triangular && has_grown(front);
    }
    if (is_suspect && sweep_.pivots->is_suspect == 0) {
      atomicMax(&sweep_.pivots->is_suspect, 1);
    }
    if (is_odd && storage_.pivots != nullptr) {
      atomicXor(&sweep_.pivots->exchanges, 1);
    }
  }

  // Of the run before stair k of the flight, which has to be before a stair of level 1.
  [[nodiscard]] __device__ T& run(int k, int j, int side) const {
    const Index stair = divide_up((first_ + k) * level_.span, sizes_.flight);
    const Index index = group_ * storage_.runs_each + (stair < storage_.runs_each ? stair : 0);
    return storage_.runs[(index * width() + j) * sizes_.sides + side];
  }

  template <class Visit>
  __device__ void for_each_in_a_run(const Visit& visit) const {
    for_each_of<Team>(0, width() * sizes_.sides,
                      [&](int e) { visit(e / sizes_.sides, e % sizes_.sides); });
    Team::wait();
  }

  template <class Visit>
  __device__ void for_each_own_row(int count, const Visit& visit) const {
#pragma unroll 2
    for (auto r = static_cast<int>(Team::rank()); r < count; r += Team::size()) {
      visit(r);
    }
  }

  __device__ void stage() const {
    if constexpr (is_narrow) {
      staged_.start_loading(rows_, first_side());
    } else {
      staged_.load(rows_, first_side());
    }
    finish_copies();
    const int rows = count_ * width();
    if (!staged_.are_literal(rows_)) {
      for_each_own_row(rows, [&](int r) { staged_.interpret(team(), r, first_side()); });
    }
    if (sweep_.rows != nullptr && group_ == 0) {
      measure_rows(
          min(rows, staged_.nearest(system_.stored.rows, rows_) - team() * sizes_.flight_rows()));
    }
    for_each_own_row(How == Pivoting::triangular ? rows : 0, [&](int r) {
      if (is_zero(staged_.at(team(), r, sizes_.below))) {
        sweep_.pivots->zero.note(staged_.row_of(team(), r));
      }
    });
    for_each_own_row(sweep_.is_scaled ? rows : 0,
                     [&](int r) { staged_.scale(team(), r, scale_for(staged_.size(team(), r))); });
    for_each_own_row(How != Pivoting::triangular && sweep_.side != RightSide::given ? rows : 0,
                     [&](int r) { staged_.replace_first_side(team(), r, sweep_.side); });
    Team::wait();
  }

  __device__ void measure_rows(int count) const {
    int non_finite = 0;
    int exponents = 0;
    int highest = -RowNotes::bias;
    int lowest = RowNotes::bias;
    for_each_own_row(count, [&](int r) {
      const int exponent = binary_exponent(staged_.size(team(), r));
      exponents += exponent;
      highest = max(highest, exponent);
      lowest = min(lowest, exponent);
      if (!staged_.is_all_finite(team(), r)) {
        non_finite += staged_.count_non_finite(team(), r);
      }
    });
    note_rows(Warp::total(non_finite), Warp::total(exponents), Warp::largest(highest),
              -Warp::largest(-lowest));
  }

  __device__ void note_rows(int non_finite, int exponents, int highest, int lowest) const {
    if (lane() == 0) {
      atomicAdd(&sweep_.rows->non_finite, non_finite);
      atomicAdd(&sweep_.rows->exponents, static_cast<Word>(Index{exponents}));
      atomicMax(&sweep_.rows->highest, RowNotes::bias + highest);
      atomicMax(&sweep_.rows->lowest, RowNotes::bias - lowest);
    }
  }

  // Returns whether the pivot magnifies the probe so much that the matrix may be singular.
  __device__ bool note_pivot(int k, int c, T pivot, T probe) const {
    const bool is_sound = How == Pivoting::definite ? real(pivot) > 0 : !is_zero(pivot);
    if constexpr (How == Pivoting::triangular) {  // its diagonal has been seen as it was given
      return !is_sound || !is_finite(pivot);
    }
    if (!is_sound || !is_finite(pivot) || storage_.pivots != nullptr) {
      record_pivot(k, c, pivot, is_sound);
    }
    return !(rough_size(probe) <= PivotLimits<R>::cancellation * rough_size(pivot));
  }

  __device__ void record_pivot(int k, int c, T pivot, bool is_sound) const {
    const Index n = system_.stored.rows;
    const Index at_the_end = c < sizes_.below ? divide_up(n, width()) : 0;
    const Index j =
        (level_.is_top ? at_the_end : (first_ + k) * level_.span) * width() - sizes_.below + c;
    // A higher level's pivot depends on all of the later stair.
    const Index reach = level_.number == 0 ? j : (first_ + k + 1) * level_.span * width();
    if (!is_sound) {
      sweep_.pivots->zero.note(min(How == Pivoting::definite ? reach : j, n - 1));
    } else if (!is_finite(pivot)) {
      sweep_.pivots->overflow.note(min(j, n - 1));
    }
    if (storage_.pivots != nullptr && j < n) {
      storage_.pivots[j] = (How == Pivoting::definite ? T{real(pivot)} : pivot) *
                           (sweep_.is_scaled ? system_.row_scales[j] : 1);
    }
  }

  // Without pivoting, errors grow as the element off the diagonal does. And what is not finite
  // would reach the unknowns before it too.
  template <class Front>
  [[nodiscard]] __device__ bool has_grown(const Front& front) const {
    const T on_diagonal = front.left(0, sizes_.below);
    return !is_finite(front.at(0, 2)) ||
           !(rough_size(front.left(0, sizes_.above)) <= 16 * rough_size(on_diagonal));
  }

  // The last stair has zeros for the unknowns that its two runs lack, so their sum is square. Each
  // stair of the top level has the rows of that which become pivots.
  template <class Front>
  __device__ void leave_stair(const Front& front) const {
    const Level next = level_.next(sizes_.flight);
    const int w = width();
    for_each_of<Team>(0, front.stair_cols(), [&](int j) {
#pragma unroll
      for (int i = 0; i < w; ++i) {
        if (!next.is_top) {
          stored(next, flight_ / sizes_.flight, static_cast<int>(flight_ % sizes_.flight), i, j) =
              front.left(i, j);
          continue;
        }
        const bool is_side = j >= 2 * w;
        const T element =
            is_side ? front.left(i, j) : front.left(i, j % w) + front.left(i, j % w + w);
        stored(next, 0, 0, i, j) = i >= sizes_.above && j >= w ? element : T{};
        stored(next, 0, 1, i, j) = i < sizes_.above && (j < w || is_side) ? element : T{};
      }
    });
  }

  // Level 0 also has its first run to write, and its last flight the band's last run.
  __device__ void leave_unknowns(const Descent<T, Team, How>& descent) const {
    const bool is_last = first_ + count_ == level_.stairs;
    for_each_in_a_run([&](int j, int side) {
#pragma unroll
      for (int k = 0; k <= sizes_.flight; ++k) {
        const int flight = team() + k / sizes_.flight;
        if (level_.number == 0 && (k < count_ || (k == count_ && is_last))) {
          staged_.at(flight, k % sizes_.flight * width() + j, width() + 1 + side) =
              descent.unknown(k, j, side);
        } else if (0 < k && k < count_) {
          run(k, j, side) = descent.unknown(k, j, side);
        }
      }
    });
  }

  __device__ void write_unknowns() const {
    const bool is_last = staged_.row_of(0, rows_) == level_.stairs * width();
    const int rows = rows_ + (is_last ? width() : 0);
    if (How == Pivoting::triangular || sweep_.side == RightSide::given) {
      return staged_.for_each_unknown(rows, [&](Index i, int side, T x) {
        if (first_side() + side < system_.columns) {
          system_.x(0, i, first_side() + side) = x;
        }
      });
    }
    Index most = 0;
    staged_.for_each_unknown(rows, [&](Index i, int side, T x) {
      const auto weighed = [&](T y) { return double{rough_size(y)} * system_.column_sizes[i]; };
      if (side == 0 && sweep_.side == RightSide::probe) {
        system_.trial[i] = x;
        most = max(most, with_bits_of<Index>(fabs(weighed(x))));
      } else if (side == 0 && !(weighed(x - system_.trial[i]) <
                                with_bits_of<double>(sweep_.trial->largest) / 8)) {
        most = i + 1;
      }
    });
    most = Warp::largest(most);
    if (lane() == 0) {
      atomicMax(
          sweep_.side == RightSide::probe ? &sweep_.trial->largest : &sweep_.trial->last_changed,
          static_cast<Word>(most));
    }
  }

  const System<T, Diagonals>& system_;
  const Storage<T>& storage_;
  Sizes sizes_;
  const Sweep& sweep_;
  const Level& level_;
  Index group_;   // of right sides
  Index flight_;  // the team's
  Index first_;   // its first stair
  int count_;     // its stairs
  int rows_;      // the block's, at level 0
  StagedRows<T, Diagonals, How, Threads> staged_;
};

}  // namespace lazuli::detail::device::stairs
