// The dense matrix in which a team joins two stairs. For a team of one thread it is in registers,
// so every index there has to become a constant.
#pragma once
#include <lazuli/codegen/skeletons/checks/pivot_teams.cuh>
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/steps/shared/small_solves.cuh>
#include <lazuli/codegen/steps/shared/stairs.cuh>

namespace lazuli::detail::device::stairs {

// On the way down, the first run of unknowns is known, and needs no columns.
enum class Way : bool { up, down };

template <class Team, class Visit>
__device__ void for_each_of(int first, int end, const Visit& visit) {
#pragma unroll
  for (int k = first + static_cast<int>(Team::rank()); k < end; k += Team::size()) {
    visit(k);
  }
}

// Its columns are those of the shared run, the last run, the right sides and the first run. The
// rows whose diagonal elements are in the shared run come first, so they are the pivots unless
// others are larger. The others are what is left of the two stairs.
template <class T, class Team, Pivoting How, Way Going>
class Front {
 public:
  __device__ Front(Sizes sizes, T* room)
      : sizes_(sizes),
        width_(sizes.width()),
        sides_(sizes.sides + (Going == Way::up ? 1 : 0)),
        cols_(2 * width_ + sides_ + (Going == Way::up ? width_ : 0)),
        room_(room) {}

  // A stair's columns are those of its two runs and of the right sides.
  [[nodiscard]] __device__ int stair_cols() const { return 2 * width_ + sides_; }

  // Of the stair that is left. The way down has none for the first run.
  [[nodiscard]] __device__ T& left(int i, int j) const {
    return at(width_ + i, j < width_ ? stair_cols() + j : j);
  }

  template <class Stair>
  __device__ void start(const Stair& stair) const {
    for_each_of<Team>(Going == Way::up ? 0 : width_, stair_cols(), [&](int j) {
#pragma unroll
      for (int i = 0; i < width_; ++i) {
        left(i, j) = stair(i, j);
      }
    });
    Team::wait();
  }

  // Puts the next stair beside the one that is left.
  template <class Stair>
  __device__ void stack(const Stair& stair) const {
    for_each_of<Team>(0, width_ + sides_, [&](int k) {
      const int j = width_ + k;
#pragma unroll
      for (int i = 0; i < width_; ++i) {
        const int earlier = row_of_earlier(i);
        const int later = row_of_later(i);
        const T old = left(i, j);
        if (k < width_) {
          at(earlier, k) = old;
          at(later, k) = stair(i, k);
        }
        if (k < width_ && Going == Way::up) {
          at(earlier, stair_cols() + k) = left(i, k);
          at(later, stair_cols() + k) = T{};
        }
        at(earlier, j) = k < width_ ? T{} : old;
        at(later, j) = stair(i, j);
      }
    });
    Team::wait();
  }

  // Calls note(c, is_exchanged) when row c has become a pivot row.
  template <class Note>
  __device__ void join(const Note& note) const {
#pragma unroll
    for (int first = 0; first < width_; first += panel) {
      const int end = min(first + panel, width_);
      unsigned exchanges = 0;
      for (int c = first; c < end; ++c) {
        exchanges |= How == Pivoting::partial && bring_pivot_up(c, first) ? 1U << (c - first) : 0;
        eliminate(c, end);
      }
      for_each_of<Team>(end, cols_, [&](int j) { catch_up(j, first, end); });
      Team::wait();
      for (int c = first; c < end; ++c) {
        note(c, (exchanges >> (c - first) & 1) != 0);
      }
    }
    Team::wait();
  }

  [[nodiscard]] __device__ T& at(int i, int j) const { return room_[i * (cols_ | 1) + j]; }

 private:
  using R = RealOf<T>;
  // A team's front is in memory, so the columns after a panel of pivots are gone over once for all
  // of them.
  static constexpr int panel = is_same<Team, Alone> ? 1 : 8;

  // Where the rows of the earlier stair go, and those of the later one.
  [[nodiscard]] __device__ int row_of_earlier(int i) const {
    return i < sizes_.above ? width_ + i : i - sizes_.above;
  }
  [[nodiscard]] __device__ int row_of_later(int i) const {
    return i < sizes_.above ? sizes_.below + i : width_ + i;
  }

  // Returns whether that took an exchange, which reaches the columns from `first` on.
  [[nodiscard]] __device__ bool bring_pivot_up(int c, int first) const {
    int pivot = c;
    if constexpr (is_same<Team, Alone>) {
      R largest = rough_size(at(c, c));
#pragma unroll
      for (int i = c + 1; i < 2 * width_; ++i) {
        pivot = rough_size(at(i, c)) > largest ? i : pivot;
        largest = fmax(largest, rough_size(at(i, c)));
      }
      if (pivot != c) {
#pragma unroll
        for (int i = c + 1; i < 2 * width_; ++i) {
          for_each_of<Team>(c, cols_, [&](int j) { exchange_if(i == pivot, at(c, j), at(i, j)); });
        }
      }
    } else {
      const auto size = [&](Index i) { return rough_size(at(c + static_cast<int>(i), c)); };
      pivot += static_cast<int>(Team::template first_largest<R>(2 * width_ - c, size).position);
      Team::wait();
      if (pivot != c) {
        for_each_of<Team>(first, cols_, [&](int j) { exchange_if(true, at(c, j), at(pivot, j)); });
        Team::wait();
      }
    }
    return pivot != c;
  }

  // Only in the columns before `end`. It leaves the multipliers below the pivot.
  __device__ void eliminate(int c, int end) const {
    const Divisor<T> divided(at(c, c));
    for_each_of<Team>(c + 1, 2 * width_, [&](int i) {
      T row[panel];
#pragma unroll
      for (int e = 0; e < panel; ++e) {
        row[e] = at(i, min(c + e, end - 1));
      }
      row[0] = divided(row[0]);
#pragma unroll
      for (int e = 1; e < panel; ++e) {
        row[e] = multiply_add(-row[0], at(c, min(c + e, end - 1)), row[e]);
      }
#pragma unroll
      for (int e = 0; e < panel; ++e) {
        if (c + e < end) {
          at(i, c + e) = row[e];
        }
      }
    });
    Team::wait();
  }

  // Does to column j what the pivots from `first` to `end` have done to their own columns.
  __device__ void catch_up(int j, int first, int end) const {
    T above[panel] = {};
    const auto updated = [&](int i, int pivots) {
      T element = at(i, j);
#pragma unroll
      for (int e = 0; e < panel; ++e) {
        element = e < pivots ? multiply_add(-at(i, first + e), above[e], element) : element;
      }
      return element;
    };
#pragma unroll
    for (int e = 0; e < panel; ++e) {
      if (first + e < end) {
        at(first + e, j) = above[e] = updated(first + e, e);
      }
    }
#pragma unroll
    for (int top = end; top < 2 * width_; top += panel) {
      T results[panel];  // so many loads are on their way at once
#pragma unroll
      for (int e = 0; e < panel; ++e) {
        results[e] = updated(min(top + e, 2 * width_ - 1), end - first);
      }
#pragma unroll
      for (int e = 0; e < panel; ++e) {
        at(min(top + e, 2 * width_ - 1), j) = results[e];
      }
    }
  }

  Sizes sizes_;
  int width_;
  int sides_;
  int cols_;
  T* room_;
};

// The way down a flight. Its eliminations are done again, which takes less time than reading what
// they left on the way up would.
template <class T, class Team, Pivoting How>
class Descent {
 public:
  __device__ Descent(Sizes sizes, T* front, T* pivot_rows, T* runs)
      : sizes_(sizes),
        width_(sizes.width()),
        front_(sizes, front),
        pivot_rows_(pivot_rows),
        runs_(runs) {}

  // Unknown j of the run before stair k, for one right side.
  [[nodiscard]] __device__ T& unknown(int k, int j, int side) const {
    return runs_[(k * width_ + j) * sizes_.sides + side];
  }

  // The first run has to be known, and every run from `count` on to be the last. stairs(k, i, j) is
  // an element of stair k.
  template <class Stairs>
  __device__ void solve(int count, const Stairs& stairs) const {
    front_.start([&](int i, int j) {
      T element = stairs(0, i, j);
#pragma unroll
      for (int known = 0; known < width_ && j >= 2 * width_; ++known) {
        element = multiply_add(-stairs(0, i, known), unknown(0, known, j - 2 * width_), element);
      }
      return element;
    });
    for_each_join(count, Way::up, [&](int k) {
      front_.stack([&](int i, int j) { return stairs(k, i, j); });
      front_.join([](int /*c*/, bool /*is_exchanged*/) {});
      for_each_of<Team>(0, front_.stair_cols(), [&](int j) {
#pragma unroll
        for (int c = 0; c < width_; ++c) {
          pivot_row(k, c, j) = front_.at(c, j);
        }
      });
      Team::wait();
    });
    for_each_join(count, Way::down, [&](int k) { substitute(k); });
  }

 private:
  [[nodiscard]] __device__ T& pivot_row(int k, int c, int j) const {
    return pivot_rows_[((k - 1) * width_ + c) * front_.stair_cols() + j];
  }

  template <class Visit>
  __device__ void for_each_join(int count, Way order, const Visit& visit) const {
#pragma unroll
    for (int step = 1; step < sizes_.flight; ++step) {
      if (const int k = order == Way::up ? step : sizes_.flight - step; k < count) {
        visit(k);
      }
    }
  }

  __device__ void substitute(int k) const {
    const int sides = sizes_.sides;
    const auto rest = [&](int e) -> T& { return pivot_row(k, e / sides, 2 * width_ + e % sides); };
    for_each_of<Team>(0, width_ * sides, [&](int e) {
      T sum = rest(e);
#pragma unroll
      for (int j = 0; j < width_; ++j) {
        sum = multiply_add(-pivot_row(k, e / sides, width_ + j), unknown(k + 1, j, e % sides), sum);
      }
      rest(e) = sum;
    });
    Team::wait();
#pragma unroll
    for (int c = width_ - 1; c >= 0; --c) {
      const Divisor<T> divided(pivot_row(k, c, c));
      for_each_of<Team>(0, (c + 1) * sides, [&](int e) {
        const T x = divided(rest(c * sides + e % sides));
        if (e / sides == c) {
          unknown(k, c, e % sides) = x;
        } else {
          rest(e) = multiply_add(-pivot_row(k, e / sides, c), x, rest(e));
        }
      });
      Team::wait();
    }
  }

  Sizes sizes_;
  int width_;
  Front<T, Team, How, Way::down> front_;
  T* pivot_rows_;
  T* runs_;
};

}  // namespace lazuli::detail::device::stairs
