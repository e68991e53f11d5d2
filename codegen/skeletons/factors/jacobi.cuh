// What Jacobi's methods share: the rotation, and when to stop.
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

// What rotating columns in pairs goes by. Sizes are sums of squares, unless stated.
template <class R>
struct ColumnLimits {
  static constexpr R roundoff = PivotLimits<R>::roundoff;
  // The largest element is brought to about this, so that fourth powers stay in range both ways.
  static constexpr R headroom = 0x1p20;

  // It makes a Hermitian matrix definite, given a bound on its eigenvalues.
  __device__ static R shift(R bound) { return fmax(R{1.25} * bound, R{0x1p-10}); }
  // A column with less is left alone.
  __device__ static R negligible(R of_all) { return of_all * squared_size(roundoff / 16); }
  // Whether a column of that norm has surely been rotated, and so gives a singular vector.
  __device__ static bool is_found(R norm, R negligible) { return norm * norm > 2 * negligible; }
  // Two columns are rotated if the square of their product is above this.
  __device__ static R noise(R of_one, R of_other) {
    return of_one * of_other * squared_size(roundoff);
  }
  // Above so many times that, rounding does not explain it, and there has to be another sweep.
  __device__ static R margin(int rows) { return static_cast<R>(32 + rows); }
};

// What a sweep has met. There has to be another only if it has met both. Small rotations of columns
// that are nearly orthogonal leave errors of the second order, which are less than rounding.
struct SweepErrors {
  bool has_far_pair = false;
  bool has_first_order_error = false;

  __device__ void operator|=(SweepErrors other) {
    has_far_pair |= other.has_far_pair;
    has_first_order_error |= other.has_first_order_error;
  }
};

// The sums that decide how two columns are rotated.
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
  [[nodiscard]] __device__ bool needs_rotation(R negligible) const {
    return fmin(of_p, of_q) > negligible && squared_size(across) > noise();
  }
  // Each lane has added so many terms.
  [[nodiscard]] __device__ SweepErrors errors(int terms, const Rotation<T>& rotation) const {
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
    const SweepErrors met = sweep();
    if (!Blocks::any(met.has_first_order_error) || !Blocks::any(met.has_far_pair)) {
      return true;
    }
  }
  return false;
}

}  // namespace lazuli::detail::device
