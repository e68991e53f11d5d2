// Element arithmetic for both back ends. <cuda/std/complex> would add a second to every compile.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

// NOLINTBEGIN(misc-unused-using-decls): they keep lazuli's own functions from hiding these
// clang-format off
using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh, ::cbrt, ::ceil, ::copysign, ::cos,
      ::cosh, ::erf, ::erfc, ::exp, ::exp2, ::expm1, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod,
      ::hypot, ::isfinite, ::isinf, ::isnan, ::lgamma, ::log, ::log10, ::log1p, ::log2, ::pow,
      ::remainder, ::rint, ::round, ::sin, ::sinh, ::sqrt, ::tan, ::tanh, ::tgamma, ::trunc;
// clang-format on
// NOLINTEND(misc-unused-using-decls)

template <class R>
struct LAZULI_ALIGN_ON_GPU(2 * sizeof(R)) Complex {
  R re;
  R im;

  Complex() = default;
  // Implicit, for `condition ? z : 0` in a user's function.
  LAZULI_SHARED Complex(R real_part, R imaginary_part = 0) : re(real_part), im(imaginary_part) {}

  // A real operand is never widened to complex first: its zero would turn an infinity into NaN.
  // clang-format off
  friend LAZULI_SHARED bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend LAZULI_SHARED bool operator==(Complex a, R b) { return a.re == b && a.im == 0; }
  friend LAZULI_SHARED Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend LAZULI_SHARED Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend LAZULI_SHARED Complex operator+(Complex a, R b) { return {a.re + b, a.im}; }
  friend LAZULI_SHARED Complex operator+(R a, Complex b) { return b + a; }
  friend LAZULI_SHARED Complex operator-(Complex a, Complex b) { return a + -b; }
  friend LAZULI_SHARED Complex operator-(Complex a, R b) { return a + -b; }
  friend LAZULI_SHARED Complex operator-(R a, Complex b) { return a + -b; }
  friend LAZULI_SHARED Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  friend LAZULI_SHARED Complex operator*(R a, Complex b) { return b * a; }
  friend LAZULI_SHARED Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }
  friend LAZULI_SHARED Complex operator/(R a, Complex b) { return Complex{a, 0} / b; }
  // clang-format on

  friend LAZULI_SHARED Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  // Both sides are scaled by exact powers of two, so nothing overflows or underflows early.
  friend LAZULI_SHARED Complex operator/(Complex a, Complex b) {
    if (b.im == 0) {
      return a / b.re;
    }
    if (isinf(b.re) || isinf(b.im)) {
      return a * R{0};
    }
    const int exponent = a.normalise() - b.normalise();
    return (a * Complex{b.re, -b.im} / (b.re * b.re + b.im * b.im)).scaled(exponent);
  }

  // Times 2^exponent.
  [[nodiscard]] LAZULI_SHARED Complex scaled(int exponent) const {
    return {ldexp(re, exponent), ldexp(im, exponent)};
  }

  // Brings the larger part to between 1/2 and 1, and returns the power of two that it removed.
  LAZULI_SHARED int normalise() {
    int exponent = 0;
    frexp(fmax(fabs(re), fabs(im)), &exponent);
    *this = scaled(-exponent);
    return exponent;
  }
};

// clang-format off
template <class R> LAZULI_SHARED R real(R a) { return a; }
template <class R> LAZULI_SHARED R imag(R /*a*/) { return {}; }
template <class R> LAZULI_SHARED R conj(R a) { return a; }
template <class R> LAZULI_SHARED R real(Complex<R> a) { return a.re; }
template <class R> LAZULI_SHARED R imag(Complex<R> a) { return a.im; }
template <class R> LAZULI_SHARED Complex<R> conj(Complex<R> a) { return {a.re, -a.im}; }
template <class T> LAZULI_SHARED bool is_zero(T a) { return a == T{}; }
template <class T> LAZULI_SHARED bool is_finite(T a) { return isfinite(real(a)) && isfinite(imag(a)); }

LAZULI_SHARED inline Index magnitude(Index a) { return a < 0 ? -a : a; }
template <class R> LAZULI_SHARED R magnitude(R a) { return fabs(a); }
template <class R> LAZULI_SHARED R magnitude(Complex<R> a) { return isnan(a.re) || isnan(a.im) ? a.re + a.im : hypot(a.re, a.im); }

// Unlike fmin and fmax, these keep a NaN.
template <class R> LAZULI_SHARED bool is_nan(R a) { return a != a; }  // NOLINT(misc-redundant-expression)
template <class R> LAZULI_SHARED R lesser(R a, R b) { return b < a || is_nan(b) ? b : a; }
template <class R> LAZULI_SHARED R greater(R a, R b) { return b > a || is_nan(b) ? b : a; }
// clang-format on

template <class To, class From>
LAZULI_SHARED To with_bits_of(From a) {
  static_assert(sizeof(To) == sizeof(From));
  To same;
  memcpy(&same, &a, sizeof same);
  return same;
}

// These two keep to the powers whose reciprocals are normal numbers too. They have no branches.
template <class R>
inline constexpr int highest_power = is_same<R, float> ? 126 : 1022;

// Of the power of two at or below a size.
template <class R>
LAZULI_SHARED int binary_exponent(R size) {
  int biased = 0;
  if constexpr (is_same<R, float>) {
    biased = with_bits_of<int>(size) >> 23 & 0xff;
  } else {
    biased = static_cast<int>(with_bits_of<Index>(size) >> 52) & 0x7ff;
  }
  return lesser(greater(biased - (highest_power<R> + 1), -highest_power<R>), highest_power<R>);
}

template <class R>
LAZULI_SHARED R power_of_two(int exponent) {
  if constexpr (is_same<R, float>) {
    return with_bits_of<R>((exponent + highest_power<R> + 1) << 23);
  } else {
    return with_bits_of<R>(Index{exponent + highest_power<R> + 1} << 52);
  }
}

// The number and its reciprocal must both be normal. On a GPU a float's is one instruction, which
// may be out by a last bit.
template <class R>
LAZULI_SHARED R rough_reciprocal(R a) {
#ifdef LAZULI_KERNEL
  if constexpr (is_same<R, float>) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(a));
    return a;
  } else
#endif
  {
    return 1 / a;
  }
}

// Kernels are compiled without contraction, so that formulas round as written; sums ask for it.
template <class R>
LAZULI_SHARED R multiply_add(R a, R b, R c) {
  return fma(a, b, c);
}

template <class R>
LAZULI_SHARED Complex<R> multiply_add(Complex<R> a, Complex<R> b, Complex<R> c) {
  return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

template <class To>
struct Convert {
  template <class From>
  LAZULI_SHARED static To from(From a) {
    return static_cast<To>(a);
  }
};

template <class R>
struct Convert<Complex<R>> {
  template <class From>
  LAZULI_SHARED static Complex<R> from(From a) {
    return {static_cast<R>(real(a)), static_cast<R>(imag(a))};
  }
};

template <>
struct Convert<bool> {
  template <class From>
  LAZULI_SHARED static bool from(From a) {
    return !is_zero(a);
  }
};

// C++ leaves NaN and what is out of range undefined. Here they give 0 and the nearest Index.
template <>
struct Convert<Index> {
  template <class From>
  LAZULI_SHARED static Index from(From a) {
    if constexpr (is_same<From, float> || is_same<From, double>) {
      constexpr Index largest = 0x7fffffffffffffff;
      if (is_nan(a)) {
        return 0;
      }
      if (fabs(a) >= From{0x1p63}) {
        return a < 0 ? -largest - 1 : largest;
      }
    }
    return static_cast<Index>(a);
  }
};

}  // namespace lazuli::detail::device
