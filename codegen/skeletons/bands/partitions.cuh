// Solves a band in one launch, as stairs.cuh describes, and checks it on the way.
//
// Most bands take one way up and one down. If the rows turn out to be uneven, the way up is done
// again with them scaled. A probe goes up beside the right sides, and if it grows too much there is
// a trial: a solution is refined once, which leaves a null vector as it was and shrinks all else.
#pragma once
#include <lazuli/codegen/skeletons/bands/dominant.cuh>
#include <lazuli/codegen/skeletons/bands/flights.cuh>
#include <lazuli/codegen/skeletons/common/tasks.cuh>

namespace lazuli::detail::device::stairs {

template <class T, class Diagonals, Pivoting How, Sizes Fixed, int Threads>
class Partitions {
 public:
  __device__ Partitions(const System<T, Diagonals>& system, const Storage<T>& storage, Sizes sizes,
                        bool has_shared_front, const OwnCheck& check, Notes* notes)
      : system_(system),
        storage_(storage),
        sizes_(Task::is_narrow ? Fixed : sizes),
        has_shared_front_(has_shared_front),
        check_(check),
        notes_(notes),
        tasks_(&notes->tasks) {}

  __device__ void solve() {
    bool is_solved = false;
    if constexpr (Fixed.below == 1 && Fixed.above == 1) {
      is_solved = solve_if_dominant();
    }
    // The legs share one copy of the code.
#pragma unroll 1
    for (Leg leg = is_solved ? Leg::none : Leg::first; leg != Leg::none; leg = after(leg)) {
      travel(leg);
    }
    const bool has_failed = !OwnCheck::passes(findings());
    if (has_failed && check_.on_failure == OnFailure::spoil) {
      for_each_index(order() * system_.columns,
                     [&](Index e) { system_.x(0, e % order(), e / order()) = not_a_number<T>(); });
    }
    if (tasks_.end()) {
      check_.report(findings());
      if (storage_.pivots != nullptr && (has_failed || pivots().exchanges != 0)) {
        *storage_.pivots = has_failed ? not_a_number<T>() : -*storage_.pivots;
      }
      *notes_ = {};
    }
  }

 private:
  using R = RealOf<T>;
  using Task = Flights<T, Diagonals, How, Fixed, Threads>;
  using Rows = StagedRows<T, Diagonals, How, Threads>;

  // Those of the trial go all the way. The last has what the others leave of the way down.
  enum class Leg : unsigned char { first, scaled, probe, product, again, last, none };

  [[nodiscard]] __device__ Index order() const { return system_.stored.rows; }
  [[nodiscard]] __device__ PivotNotes& pivots() const { return notes_->pivots[is_scaled_ ? 1 : 0]; }

  // A determinant may be zero.
  [[nodiscard]] __device__ Findings findings() const {
    const Index zero = pivots().zero.found();
    const Index noise = zero != 0 ? zero : static_cast<Index>(notes_->trial.last_changed);
    const Index dependent = noise != 0 ? noise : -pivots().overflow.found();
    return {static_cast<Index>(notes_->rows.non_finite),
            How == Pivoting::definite ? static_cast<int>(zero) : 0,
            system_.columns > 0 ? dependent : 0};
  }

  // A few rows show most other matrices for what they are, before a whole pass is spent on them.
  __device__ bool solve_if_dominant() {
    using Dominant = DominantSystem<T, Diagonals, How, Fixed, Threads>;
    const Index i = order() * lane() / warp_size;
    const auto sample = Dominant::solved_row(element(i, 0), element(i, 1), element(i, 2), T{});
    if (system_.columns == 0 || storage_.pivots != nullptr || Warp::any(!is_finite(sample.left))) {
      return false;
    }
    const Dominant system(system_, storage_.stairs);
#pragma unroll 1
    for (Way way = Way::up;; way = Way::down) {
      tasks_.run(system_.columns * system.tasks_each(), [&](Index k) { system.take(k, way); });
      if (way == Way::down) {
        return true;
      }
      tasks_.run(system_.columns, [&](Index side) {
        if (system.meet(side) && side == 0 && thread() == 0) {
          notes_->is_dominant = 1;
        }
      });
      if (notes_->is_dominant == 0) {
        return false;
      }
    }
  }

  __device__ Leg after(Leg leg) {
    if (leg == Leg::first && notes_->rows.non_finite == 0 && has_uneven_rows()) {
      is_scaled_ = true;
      return Leg::scaled;
    }
    if (leg == Leg::probe) {
      return Leg::product;
    }
    if (leg == Leg::last || system_.columns == 0) {
      return Leg::none;
    }
    // What a trial finds is not read before it, because a late block would see it.
    const bool is_sound = notes_->rows.non_finite == 0 && pivots().zero.found() == 0 &&
                          pivots().overflow.found() == 0;
    if (!is_sound || (leg == Leg::product && notes_->trial.last_changed != 0)) {
      return Leg::none;
    }
    if (leg == Leg::product) {
      return Leg::again;
    }
    if (leg == Leg::again || pivots().is_suspect == 0) {
      return Leg::last;
    }
    if constexpr (How == Pivoting::triangular) {
      substitute_in_order();
      return Leg::none;
    } else {
      for_each_index(order(), [&](Index j) { system_.column_sizes[j] = size_of_column(j); });
      return Leg::probe;
    }
  }

  __device__ void travel(Leg leg) {
    const bool is_trial = leg == Leg::probe || leg == Leg::product;
    const RightSide of_trial = leg == Leg::probe ? RightSide::probe : RightSide::product;
    const Sweep sweep{is_trial ? of_trial : RightSide::given, is_scaled_,
                      leg <= Leg::scaled ? &pivots() : &notes_->pivots[2],
                      leg == Leg::first ? &notes_->rows : nullptr, &notes_->trial};
    const Index groups = is_trial ? 1 : max(divide_up(system_.columns, sizes_.sides), Index{1});
    // A step is a level on the way up or down. Those above 0 that have one task share a phase.
    int summit = 1;
    while (tasks_of(level(summit)) > 1) {
      ++summit;
    }
    int steps = 2;
    while (!level(steps / 2 - 1).is_top) {
      steps += 2;
    }
    const int end = leg == Leg::last || is_trial ? steps : steps - summit;
#pragma unroll 1
    for (int first = leg == Leg::last ? steps - summit : 0; first < end;) {
      const int next = first == summit ? steps - summit : first + 1;
      const Index each = tasks_of(level(min(first, steps - 1 - first)));
      tasks_.run(groups * each, [&](Index task) {
#pragma unroll 1
        for (int step = first; step < next; ++step) {
          const Level own = level(min(step, steps - 1 - step));
          const Task flights(system_, storage_, sizes_, sweep, own, task / each, task % each);
          step < steps / 2 ? flights.go_up(has_shared_front_) : flights.go_down(has_shared_front_);
          __syncthreads();
        }
      });
      first = next;
    }
  }

  [[nodiscard]] __device__ Level level(int number) const {
    Level found{divide_up(order(), sizes_.width())};
    while (found.number < number) {
      found = found.next(sizes_.flight);
    }
    return found;
  }

  [[nodiscard]] __device__ Index tasks_of(const Level& level) const {
    return divide_up(level.flights(sizes_.flight), Task::teams);
  }

  template <class Visit>
  __device__ void for_each_index(Index count, const Visit& visit) {
    for_each_index(count, visit, [] {});
  }

  // Each task ends with finish().
  template <class Visit, class Finish>
  __device__ void for_each_index(Index count, const Visit& visit, const Finish& finish) {
    constexpr int each = Threads * (Task::is_narrow ? 32 : 4);
    tasks_.run(divide_up(count, each), [&](Index task) {
#pragma unroll 4
      for (Index k = task * each + thread(); k < min(count, (task + 1) * each); k += Threads) {
        visit(k);
      }
      finish();
    });
  }

  [[nodiscard]] __device__ T element(Index i, int d) const {
    const T given = used(system_.use, Rows::diagonal(system_, sizes_, d)[i]);
    if (d == sizes_.below && system_.on_diagonal != OnDiagonal::like_the_rest) {
      return T{system_.on_diagonal == OnDiagonal::unit ? 1 : real(given)};
    }
    return given;
  }

  [[nodiscard]] __device__ R size_of_column(Index j) const {
    return size_of_line(sizes_.width() + 1, [&](Index d) {
      const Index i = j + sizes_.below - d;
      const bool exists = 0 <= i && i < order();
      return exists ? element(i, static_cast<int>(d)) *
                          (is_scaled_ ? scale_for(system_.row_scales[i]) : 1)
                    : T{};
    });
  }

  // As choose_row_scales decides. Rows near an end of the range are scaled too.
  __device__ bool has_uneven_rows() {
    const RowNotes& rows = notes_->rows;
    const auto total = static_cast<Index>(rows.exponents);
    const Index highest = static_cast<Index>(rows.highest) - RowNotes::bias;
    const Index lowest = RowNotes::bias - static_cast<Index>(rows.lowest);
    const bool is_extreme = max(lowest, -highest) > highest_power<R> / 2;
    if (!is_extreme && (highest - even_rows_reach) * order() <= total &&
        total <= (lowest + even_rows_reach) * order()) {
      return false;
    }
    int exponents = 0;
    const auto measure = [&](Index i) {
      system_.row_scales[i] = binade(size_of_line(
          sizes_.width() + 1, [&](Index d) { return element(i, static_cast<int>(d)); }));
      exponents += binary_exponent(size_of_column(i));
    };
    for_each_index(order(), measure, [&] {
      exponents = Warp::total(exponents);
      if (lane() == 0) {
        atomicAdd(&notes_->column_exponents, static_cast<Word>(Index{exponents}));
      }
      exponents = 0;
    });
    const auto of_columns = static_cast<Index>(notes_->column_exponents);
    return is_extreme || total <= of_columns;
  }

  // A thread has a column.
  __device__ void substitute_in_order() {
    for_each_index(system_.columns, [&](Index j) {
      T x{};
#pragma unroll 8
      for (Index k = 0; k < order(); ++k) {
        const Index i = sizes_.below > 0 ? k : order() - 1 - k;
        const T b = system_.b.first != nullptr ? system_.b(0, i, j) : Convert<T>::from(i == j);
        x = multiply_add(-element(i, sizes_.above), x, b) / element(i, sizes_.below);
        system_.x(0, i, j) = x;
      }
    });
  }

  const System<T, Diagonals>& system_;
  const Storage<T>& storage_;
  Sizes sizes_;
  bool has_shared_front_;
  const OwnCheck& check_;
  Notes* notes_;
  Tasks tasks_;
  bool is_scaled_ = false;
};

}  // namespace lazuli::detail::device::stairs
