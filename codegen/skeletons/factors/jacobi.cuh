// What Jacobi's methods share: the rotation, when to stop, and the vectors of values that are 0.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/small_solves.cuh>

namespace lazuli::detail::device {

template <class T, class A>
__device__ T hermitian_element(const A& lower, int i, int j) {
  const T stored = lower(max(i, j), min(i, j));
  if (i == j) {
    return T{real(stored)};
  }
  return i > j ? stored : conj(stored);
}

// It makes [p, across; across', q] diagonal, where `half_gap` is (q - p)/2.
template <class T>
struct Rotation {
  using R = RealOf<T>;

  R cosine;
  T sine;
  R shift;  // which goes from p to q

  // With `across` at 0 it is the identity.
  __device__ Rotation(R half_gap, T across) {
    const R square = squared_size(across);
    const R both = fma(half_gap, half_gap, square);
    const R rate = square > least_square
                       ? rough_reciprocal(half_gap + copysign(both * rsqrt(both), half_gap))
                       : 0;
    shift = rate * square;
    cosine = rsqrt(fma(rate, shift, R{1}));
    sine = across * (rate * cosine);
  }

  // The new element of column p, and of column q.
  [[nodiscard]] __device__ T first(T of_p, T of_q) const {
    return multiply_add(-conj(sine), of_q, cosine * of_p);
  }
  [[nodiscard]] __device__ T second(T of_p, T of_q) const {
    return multiply_add(sine, of_p, cosine * of_q);
  }

 private:
  static constexpr R least_square = static_cast<R>(is_same<R, float> ? 0x1p-100 : 0x1p-900);
};

inline constexpr int most_sweeps = 60;

// What turning columns in pairs goes by. Sizes are sums of squares, unless stated.
template <class R>
struct ColumnLimits {
  static constexpr R roundoff = PivotLimits<R>::roundoff;
  // The largest element is brought to about this, so that fourth powers stay in range both ways.
  static constexpr R headroom = 0x1p20;

  // It makes a Hermitian matrix definite, given a bound on its eigenvalues.
  __device__ static R shift(R bound) { return fmax(R{1.25} * bound, R{0x1p-10}); }
  // A column with less is left alone.
  __device__ static R negligible(R of_all) { return of_all * squared_size(roundoff / 16); }
  // Two columns are turned if the square of their product is above this.
  __device__ static R noise(R of_one, R of_other) {
    return of_one * of_other * squared_size(roundoff);
  }
  // Above so many times that, rounding does not explain it, and there has to be another sweep.
  __device__ static R margin(int rows) { return static_cast<R>(32 + rows); }
};

// What a sweep has met. There has to be another only if it has met both. Small rotations of columns
// that are nearly orthogonal leave errors of the second order, which are less than rounding.
struct Unrest {
  bool has_far_pair = false;
  bool has_first_order_error = false;

  __device__ void operator|=(Unrest other) {
    has_far_pair |= other.has_far_pair;
    has_first_order_error |= other.has_first_order_error;
  }
};

// The sums that decide how two columns are turned.
template <class T>
struct ColumnPair {
  using R = RealOf<T>;

  R of_p = 0;
  R of_q = 0;
  T across{};

  __device__ void add(T in_p, T in_q) {
    of_p = squared_size(in_p, of_p);
    of_q = squared_size(in_q, of_q);
    across = multiply_add(conj(in_p), in_q, across);
  }
  template <class Team>
  __device__ void total() {
    of_p = Team::total(of_p);
    of_q = Team::total(of_q);
    across = Team::total(across);
  }

  [[nodiscard]] __device__ R half_gap() const { return (of_q - of_p) * R{0.5}; }
  [[nodiscard]] __device__ bool is_turned(R negligible) const {
    return fmin(of_p, of_q) > negligible && squared_size(across) > noise();
  }
  // Each lane has added so many terms.
  [[nodiscard]] __device__ Unrest unrest(int terms, const Rotation<T>& rotation) const {
    constexpr R small = ColumnLimits<R>::roundoff / 4;
    const R square = squared_size(across);
    return {square > ColumnLimits<R>::margin(terms) * noise(),
            square > small * (of_p * of_q) || squared_size(rotation.sine) > small};
  }

 private:
  [[nodiscard]] __device__ R noise() const { return ColumnLimits<R>::noise(of_p, of_q); }
};

template <class Blocks, class Sweep>
__device__ bool sweep_until_near(const Sweep& sweep) {
  for (int k = 0; k < most_sweeps; ++k) {
    const Unrest met = sweep();
    if (!Blocks::any(met.has_first_order_error) || !Blocks::any(met.has_far_pair)) {
      return true;
    }
  }
  return false;
}

// It is for rare work, so it stays a loop.
template <class Term>
__device__ auto sum_in_turn(int count, const Term& term) {
  decltype(term(0)) total{};
#pragma unroll 1
  for (int k = 0; k < count; ++k) {
    total = total + term(k);
  }
  return total;
}

// Replaces each column of zeros by one that is orthogonal to all before it. It starts from the axis
// that those cover least.
template <class T, class U>
__device__ void complete_columns(int m, int n, const U& u) {
  using R = RealOf<T>;
  const auto squares_of = [&](int j) {
    return sum_in_turn(m, [&](int i) { return squared_size(u(i, j)); });
  };
  int first = n;
  while (first > 0 && squares_of(first - 1) == 0) {
    --first;
  }
#pragma unroll 1
  for (int j = first; j < n; ++j) {
    const auto uncovered = [&](Index i) {
      return -sum_in_turn(j, [&](int k) { return squared_size(u(static_cast<int>(i), k)); });
    };
    u(static_cast<int>(Alone::first_largest<R>(m, uncovered).position), j) = T{1};
#pragma unroll 1
    for (int twice = 0; twice < 2 * j; ++twice) {
      const int k = twice % j;
      const T share = sum_in_turn(m, [&](int i) { return conj(u(i, k)) * u(i, j); });
#pragma unroll 1
      for (int i = 0; i < m; ++i) {
        u(i, j) = multiply_add(-share, u(i, k), u(i, j));
      }
    }
    const R norm = sqrt(squares_of(j));
#pragma unroll 1
    for (int i = 0; i < m; ++i) {
      u(i, j) = u(i, j) / norm;
    }
  }
}

}  // namespace lazuli::detail::device
