// The quick way for a tridiagonal matrix whose diagonal dominates its rows, which needs no pivots
// and cannot be singular.
//
//   L | first . . before | after . . last | R
//     '---- segment -----'--- segment ----'
//
// The unknowns at the ends of a segment of rows are affine in the two outside it. So are those of
// two segments that are joined, in any order.
// The way up joins all the rows into one segment, and the way down finds the unknowns at each cut.
#pragma once
#include <lazuli/codegen/skeletons/bands/band_rows.cuh>
#include <lazuli/codegen/skeletons/bands/front.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>

namespace lazuli::detail::device::stairs {

template <class T>
struct Outside {
  T left;
  T right;
};

template <class T>
struct Affine {
  T free;
  T left;
  T right;

  __device__ T operator()(const Outside<T>& x) const {
    return multiply_add(left, x.left, multiply_add(right, x.right, free));
  }
  // These two put another function in the place of one argument.
  [[nodiscard]] __device__ Affine with_left(const Affine& x) const {
    return {multiply_add(left, x.free, free), left * x.left, multiply_add(left, x.right, right)};
  }
  [[nodiscard]] __device__ Affine with_right(const Affine& x) const {
    return {multiply_add(right, x.free, free), multiply_add(right, x.left, left), right * x.right};
  }
};

template <class T>
struct Segment {
  Affine<T> first;
  Affine<T> last;

  __device__ static Segment empty() { return {{T{}, T{}, T{1}}, {T{}, T{1}, T{}}}; }

  // Returns the unknowns on the two sides of the cut, as `first` and `last`.
  __device__ Segment join(const Segment& next) {
    // Dominance keeps it far from both ends of the range.
    const T pivot = multiply_add(-last.right, next.first.left, T{1});
    const T rate = is_same<T, RealOf<T>> ? T{rough_reciprocal(real(pivot))}
                                         : conj(pivot) * rough_reciprocal(squared_size(pivot));
    const Affine<T> before{multiply_add(last.right, next.first.free, last.free) * rate,
                           last.left * rate, last.right * next.first.right * rate};
    const Affine<T> after = next.first.with_left(before);
    *this = {first.with_right(after), next.last.with_left(before)};
    return {before, after};
  }
};

// Joins a segment from each thread of the block, in pairs.
template <class T, int Threads>
class JoinedSegments {
 public:
  __device__ explicit JoinedSegments(Segment<T> own) : whole(own) {
#pragma unroll
    for (int level = 0; level < levels; ++level) {
      const Segment<T> other = of_partner(1 << level);
      const bool is_second = (thread() >> level & 1) != 0;
      const Segment<T> second = is_second ? whole : other;
      whole = is_second ? other : whole;
      const Segment<T> cut = whole.join(second);
      across_[level] = is_second ? cut.first : cut.last;
    }
  }

  // Of the thread's own segment, given those of the whole.
  [[nodiscard]] __device__ Outside<T> outside(Outside<T> x) const {
#pragma unroll
    for (int level = levels - 1; level >= 0; --level) {
      const T across = across_[level](x);
      x = (thread() >> level & 1) != 0 ? Outside<T>{across, x.right} : Outside<T>{x.left, across};
    }
    return x;
  }

  Segment<T> whole;

 private:
  static constexpr int levels = Threads == 128 ? 7 : 6;
  static_assert(Threads == 1 << levels);

  [[nodiscard]] __device__ Segment<T> of_partner(int distance) const {
    if (distance < warp_size) {
      return Warp::from(whole, lane() ^ distance);
    }
    __shared__ Segment<T> of_warp[Threads / warp_size];
    __syncthreads();
    if (lane() == 0) {
      of_warp[warp()] = whole;
    }
    __syncthreads();
    return of_warp[warp() ^ distance / warp_size];
  }

  Affine<T> across_[levels];
};

// A task has a flight for each thread, and one right side.
template <class T, class Diagonals, Pivoting How, Sizes Fixed, int Threads>
class DominantSystem {
 public:
  using R = RealOf<T>;

  // The room has a segment for each task.
  __device__ DominantSystem(const System<T, Diagonals>& system, T* room)
      : system_(system), segments_(reinterpret_cast<Segment<T>*>(room)) {}

  // The unknown of a row. It is NaN unless the row is dominant by more than rounding could undo.
  __device__ static Affine<T> solved_row(T below, T middle, T above, T right_side) {
    constexpr R margin = static_cast<R>(is_same<R, float> ? 0x1p-12 : 0x1p-30);
    const Divisor<T> divided(middle);
    const Affine<T> row{divided(right_side), divided(-below), divided(-above)};
    const bool is_pivot = How == Pivoting::definite ? real(middle) > 0 : !is_zero(middle);
    const bool is_dominant = is_pivot && size(row.left) + size(row.right) <= 1 - margin;
    return {row.free, is_dominant ? row.left : not_a_number<T>(), row.right};
  }

  [[nodiscard]] __device__ Index tasks_each() const {
    return divide_up(system_.stored.rows, task_rows);
  }

  // The way down stages and joins the task's rows again.
  __device__ void take(Index task, Way way) const {
    const Index side = task / tasks_each();
    const Rows staged(system_, Fixed, Threads, task % tasks_each() * task_rows, shared_memory<T>());
    staged.start_loading(task_rows, side);
    finish_copies();
    const JoinedSegments<T, Threads> joined(joined_flight(staged, side));
    if (way == Way::up) {
      if (thread() == 0) {
        segments_[task] = joined.whole;
      }
      return;
    }
    Outside<T> x = joined.outside({segments_[task].first.free, segments_[task].last.free});
#pragma unroll 4
    for (int r = Fixed.flight_rows() - 1; r >= 0; --r) {
      const auto at = [&](int d) -> T& { return staged.at(thread(), r, d); };
      at(0) = x.right = Affine<T>{at(0), at(1), at(2)}(x);
    }
    __syncthreads();
#pragma unroll 4
    for (int r = thread(); r < staged.nearest(system_.stored.rows, task_rows); r += Threads) {
      system_.x(0, staged.row_of(0, r), side) = staged.at(r, 0);
    }
  }

  // Replaces the segment of each task by the unknowns outside it. Returns whether every row was
  // dominant.
  __device__ bool meet(Index side) const {
    const Index each = divide_up(tasks_each(), Threads);
    Segment<T>* const own = segments_ + side * tasks_each() + thread() * each;
    const Index count = min(tasks_each() - thread() * each, each);
    Segment<T> all = Segment<T>::empty();
    in_turn(own, count, 1, [&](const Segment<T>& next) { return all.join(next); });
    const JoinedSegments<T, Threads> joined(all);
    Outside<T> x = joined.outside({});
    in_turn(own + count - 1, count, -1, [&](const Segment<T>& cut) {
      const Segment<T> outside{{cut.first(x)}, {x.right}};
      x.right = cut.last(x);
      return outside;
    });
    return is_finite(joined.whole.first.left);
  }

 private:
  using Rows = StagedRows<T, Diagonals, How, Threads>;
  static constexpr int task_rows = Threads * Fixed.flight_rows();

  __device__ static R size(T x) { return is_same<T, R> ? fabs(real(x)) : sqrt(squared_size(x)); }

  // Each staged row becomes its unknown, as a function of the one before the flight and the next.
  __device__ Segment<T> joined_flight(const Rows& staged, Index side) const {
    const bool are_literal = staged.are_literal(task_rows);
    Segment<T> flight = Segment<T>::empty();
#pragma unroll 4
    for (int r = 0; r < Fixed.flight_rows(); ++r) {
      if (!are_literal) {
        staged.interpret(thread(), r, side);
      }
      const auto at = [&](int d) -> T& { return staged.at(thread(), r, d); };
      const Affine<T> row = solved_row(at(0), at(1), at(2), at(3));
      const Affine<T> unknown = flight.join({row, row}).last;
      at(0) = unknown.free;
      at(1) = unknown.left;
      at(2) = unknown.right;
    }
    return flight;
  }

  // Replaces so many segments, and loads each before it works on the one before.
  template <class Change>
  __device__ static void in_turn(Segment<T>* at, Index count, int step, const Change& change) {
    Segment<T> next = count > 0 ? *at : Segment<T>{};
#pragma unroll 1
    for (; count > 0; --count, at += step) {
      const Segment<T> now = next;
      next = count > 1 ? at[step] : now;
      *at = change(now);
    }
  }

  const System<T, Diagonals>& system_;
  Segment<T>* segments_;
};

}  // namespace lazuli::detail::device::stairs
