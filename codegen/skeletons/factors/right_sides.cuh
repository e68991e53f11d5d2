// Substitution with factors in memory, on right sides in registers.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/pivots.cuh>

namespace lazuli::detail::device {

// So many columns of at most `Order` rows, which are dealt out to the `Width` lanes of a team.
template <class T, int Order, int Width, int Cols>
class RightSides {
 public:
  using R = RealOf<T>;

  // Columns from `first` on, as far as `end`.
  template <class B>
  __device__ RightSides(int n, Index first, Index end, const B& b)
      : n_(n), first_(first), end_(end) {
    for_each([&](T& x, int i, Index j) { x = b(i, j); });
  }

  // Returns the thread's largest element of U over the pivot below it.
  template <Factored How, class Factors>
  __device__ R solve(const Factors& factors) {
    if constexpr (How == Factored::lu) {
      sweep<Sweep::down, Diagonal::unit>(factors);
      return sweep<Sweep::up, Diagonal::stored>(factors);
    } else {
      sweep<Sweep::down, Diagonal::stored>(factors);
      return sweep<Sweep::up, Diagonal::stored>([&](int i, int j) { return conj(factors(j, i)); });
    }
  }

  // Calls visit(element, i, j).
  template <class Visit>
  __device__ void for_each(const Visit& visit) {
#pragma unroll
    for (int e = 0; e < rows * Cols; ++e) {
      if (row(e % rows) < n_ && first_ + e / rows < end_) {
        visit(x_[e / rows][e % rows], row(e % rows), first_ + e / rows);
      }
    }
  }

 private:
  using Team = Lanes<Width>;
  enum class Sweep : bool { down, up };
  enum class Diagonal : bool { stored, unit };
  static constexpr int rows = divide_up(Order, Width);

  __device__ static int row(int r) { return r * Width + Team::rank(); }

  // The triangle's columns are divided by its diagonal, and so is the result at the end. That keeps
  // the divisions out of the chain of steps.
  template <Sweep Way, Diagonal Ones, class Triangle>
  __device__ R sweep(const Triangle& triangle) {
    constexpr bool descends = Way == Sweep::down;
    R largest = 0;
#pragma unroll
    for (int runs = 0; runs < rows; ++runs) {
      const int run = descends ? runs : rows - 1 - runs;
      const int steps = min(Width, n_ - run * Width);
#pragma unroll 4
      for (int step = 0; step < steps; ++step) {
        const int k = run * Width + (descends ? step : steps - 1 - step);
        largest = fmax(largest, subtract<Way, Ones>(triangle, run, k));
      }
    }
#pragma unroll
    for (int r = 0; r < rows && Ones == Diagonal::stored; ++r) {
      const Divisor<T> divided(row(r) < n_ ? triangle(row(r), row(r)) : T{1});
#pragma unroll
      for (auto& x : x_) {
        x[r] = divided(x[r]);
      }
    }
    return largest;
  }

  // Element k, which is in that run, times the triangle's column. Returns that column's size.
  template <Sweep Way, Diagonal Ones, class Triangle>
  __device__ R subtract(const Triangle& triangle, int run, int k) {
    const int first = Way == Sweep::down ? run : 0;
    const int last = Way == Sweep::down ? rows - 1 : run;
    const Divisor<T> divided(triangle(k, k));
    T column[rows];
    R largest = 0;
#pragma unroll
    for (int r = first; r <= last; ++r) {
      const bool is_beyond = Way == Sweep::down ? k < row(r) && row(r) < n_ : row(r) < k;
      column[r] = is_beyond ? triangle(row(r), k) : T{};
      column[r] = Ones == Diagonal::unit ? column[r] : divided(column[r]);
      largest = fmax(largest, rough_size(column[r]));
    }
#pragma unroll
    for (auto& x : x_) {
      const T known = Team::from(x[run], k);
#pragma unroll
      for (int r = first; r <= last; ++r) {
        x[r] = multiply_add(-column[r], known, x[r]);
      }
    }
    return largest;
  }

  int n_;
  Index first_;
  Index end_;
  T x_[Cols][rows] = {};
};

}  // namespace lazuli::detail::device
