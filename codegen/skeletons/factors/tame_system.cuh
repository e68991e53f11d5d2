// The quick way to solve or invert a member, for a team of `Width` lanes that share its rows.
//
// Most members are tame: their rows are even, their elements are far from the ends of the range,
// and no pivot is suspect. Those need no scales and no factors in memory. This finds out on the way
// whether a member is one, and writes nothing if it is not.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/row_scales.cuh>

namespace lazuli::detail::device {

// Without `Sides` it finds the inverse, by Gauss and Jordan's method. Rows never move, so the
// finished ones cost the same whether they are updated or not.
template <class T, int N, int Width, int Sides>
class TameSystem {
 public:
  template <class A, class B>
  __device__ TameSystem(const A& a, const B& b) {
    R least = Extreme<R, End::lowest>::none().value;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      R size = 0;
#pragma unroll
      for (int c = 0; c < N + Sides; ++c) {
        at_[c][r] = row(r) >= N ? T{} : T{c < N ? a(row(r), c) : T{b(row(r), c - N)}};
        size = c < N ? fmax(size, rough_size(at_[c][r])) : size;
      }
      least = row(r) < N ? fmin(least, size) : least;
      largest_ = fmax(largest_, size);
      marks_[r] = unfinished;
    }
    largest_ = Team::largest(largest_);
    const R reach = power_of_two<R>(highest_power<R> / (is_same<T, R> ? 2 : 6));
    is_tame_ = !Team::any(least * (1 << even_rows_reach) < largest_) && largest_ < reach &&
               largest_ * reach > 1;
  }

  // Returns whether it has written X, which it does only if that is wanted.
  template <class X>
  __device__ bool solve(const X& x, bool is_wanted) {
    if (!Warp::any(is_tame_ && is_wanted)) {
      return false;
    }
#pragma unroll
    for (int k = 0; k < N; ++k) {
      eliminate(k);
    }
    const bool is_suspect = Team::any(growth_ > high_word(Limits::cancellation));
    is_tame_ = is_tame_ && is_wanted && !is_suspect && least_key_ > row_mask;
    if constexpr (Sides == 0) {
      write_inverse(x);
    } else {
      substitute(x);
    }
    return is_tame_;
  }

 private:
  using R = RealOf<T>;
  using Team = Lanes<Width>;
  using Limits = PivotLimits<R>;
  static constexpr int rows = divide_up(N, Width);
  // A key is the size of an element, with its row in place of the last bits.
  static constexpr int row_bits = 5;
  static constexpr int row_mask = (1 << row_bits) - 1;
  static constexpr int rows_in_a_word = 6;
  // A row's mark is this mask until it is finished, and then its position.
  static constexpr int unfinished = 0x7fffffff - row_mask;

  // One row, as each lane of the team knows it.
  struct Chosen {
    int row;
    bool is_own[rows];

    __device__ T operator()(const T (&column)[rows]) const {
      T own = column[0];
#pragma unroll
      for (int r = 1; r < rows; ++r) {
        own = is_own[r] ? column[r] : own;
      }
      return Team::from(own, row);
    }
  };

  __device__ static int row(int r) { return r * Width + Team::rank(); }

  // Sizes compare as these do, and a NaN is the largest.
  __device__ static int high_word(R size) {
    if constexpr (is_same<R, float>) {
      return with_bits_of<int>(size) & 0x7fffffff;
    } else {
      return static_cast<int>(with_bits_of<Index>(size) >> 32) & 0x7fffffff;
    }
  }

  __device__ static T reciprocal_of(T a) {
    const R divisor = is_same<T, R> ? real(a) : squared_size(a);
    R reciprocal = rough_reciprocal(divisor);
    if constexpr (is_same<R, float>) {
      reciprocal = fma(fma(-divisor, reciprocal, R{1}), reciprocal, reciprocal);
    }
    return is_same<T, R> ? T{reciprocal} : conj(a) * reciprocal;
  }

  [[nodiscard]] __device__ int pivot_row(int k) const {
    return pivot_rows_[k / rows_in_a_word] >> k % rows_in_a_word * row_bits & row_mask;
  }

  __device__ Chosen choose_pivot(int k) {
    int keys[rows];
    int best = 0;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      keys[r] = (high_word(rough_size(at_[k][r])) & marks_[r]) | (row(r) ^ row_mask);
      best = max(best, keys[r]);
    }
    best = Team::largest(best);
    least_key_ = min(least_key_, best);
    Chosen chosen{~best & row_mask, {}};
    pivot_rows_[k / rows_in_a_word] |= chosen.row << k % rows_in_a_word * row_bits;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      chosen.is_own[r] = keys[r] == best;
      marks_[r] = chosen.is_own[r] ? k : marks_[r];
    }
    return chosen;
  }

  // The inverse grows in the columns that the matrix no longer needs.
  __device__ void eliminate(int k) {
    const Chosen in_pivot_row = choose_pivot(k);
    const T reciprocal = reciprocal_of(in_pivot_row(at_[k]));
    T multipliers[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const T quotient = -at_[k][r] * reciprocal;
      growth_ = max(growth_, high_word(rough_size(quotient)));
      const bool changes = Sides == 0 ? !in_pivot_row.is_own[r] : marks_[r] == unfinished;
      multipliers[r] = changes ? quotient : T{};
      if constexpr (Sides == 0) {
        at_[k][r] = changes ? quotient : T{1};
        reciprocals_[r] = changes ? reciprocals_[r] : reciprocal;
      }
    }
#pragma unroll
    for (int c = Sides == 0 ? 0 : k; c < N + Sides; ++c) {
      if (c != k) {
        add_multiple(multipliers, in_pivot_row(at_[c]), at_[c]);
      }
    }
  }

  __device__ static void add_multiple(const T (&column)[rows], T factor, T (&to)[rows]) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      to[r] = multiply_add(column[r], factor, to[r]);
    }
  }

  template <class X>
  __device__ void substitute(const X& x) {
#pragma unroll
    for (int k = N - 1; k >= 0; --k) {
      Chosen in_row{pivot_row(k), {}};
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        in_row.is_own[r] = marks_[r] == k;
      }
      const T pivot = in_row(at_[k]);
      const T reciprocal = reciprocal_of(pivot);
#pragma unroll
      for (int j = 0; j < Sides; ++j) {
        const T rest = in_row(at_[N + j]);
        const T rough = rest * reciprocal;
        const T unknown = multiply_add(multiply_add(-pivot, rough, rest), reciprocal, rough);
        add_multiple(at_[k], -unknown, at_[N + j]);
        if (is_tame_ && Team::rank() == 0) {
          x(k, j) = unknown;
        }
      }
    }
  }

  // The quotients do not bound the terms of a pivot here, so the inverse has to be small too.
  template <class X>
  __device__ void write_inverse(const X& x) {
    R most = 0;
#pragma unroll
    for (int e = 0; e < N * rows; ++e) {
      T& element = at_[e / rows][e % rows];
      element = element * reciprocals_[e % rows];
      most = fmax(most, rough_size(element));
    }
    is_tame_ = !Team::any(most * largest_ > 16 * Limits::cancellation) && is_tame_;
#pragma unroll
    for (int e = 0; e < N * rows; ++e) {
      if (is_tame_ && row(e % rows) < N) {
        x(marks_[e % rows], pivot_row(e / rows)) = at_[e / rows][e % rows];
      }
    }
  }

  T at_[N + Sides][rows];
  T reciprocals_[rows] = {};  // of the pivots, for the inverse
  int marks_[rows];
  int pivot_rows_[divide_up(N, rows_in_a_word)] = {};
  R largest_ = 0;
  int growth_ = 0;  // the high word of the largest element of a column over its pivot
  int least_key_ = unfinished;
  bool is_tame_;
};

}  // namespace lazuli::detail::device
