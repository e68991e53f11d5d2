// The elementary functions of a complex number, with C's branch cuts.
#pragma once
#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

template <class R>
LAZULI_SHARED Complex<R> times_i(Complex<R> a) {
  return {-a.im, a.re};
}

template <class R>
LAZULI_SHARED Complex<R> sqrt(Complex<R> a) {
  if (is_zero(a) || isinf(a.im)) {
    return {fabs(a.im), a.im};
  }
  // An even power of two has an exact root.
  Complex<R> unit = a;
  const int half_exponent = unit.normalise() / 2;
  const Complex<R> z = a.scaled(-2 * half_exponent);
  const R large = ldexp(sqrt((fabs(z.re) + magnitude(z)) / 2), half_exponent);
  const R small = fabs(a.im) / (2 * large);
  return a.re >= 0 ? Complex<R>{large, copysign(small, a.im)}
                   : Complex<R>{small, copysign(large, a.im)};
}

// Applies e^x in two halves: the whole may overflow where the product does not.
template <class R>
LAZULI_SHARED R times_exp(R factor, R x) {
  const R half = exp(x / 2);
  return factor == 0 && !is_nan(x) ? factor : factor * half * half;
}

template <class R>
LAZULI_SHARED Complex<R> exp(Complex<R> a) {
  return {times_exp(cos(a.im), a.re), times_exp(sin(a.im), a.re)};
}

template <class R>
LAZULI_SHARED Complex<R> log(Complex<R> a) {
  const R angle = atan2(a.im, a.re);
  const R large = greater(fabs(a.re), fabs(a.im));
  const R small = lesser(fabs(a.re), fabs(a.im));
  if (large > R{0.5} && large < 2) {  // log|a| cancels near the unit circle
    return {log1p(fma(small, small, (large - 1) * (large + 1))) / 2, angle};
  }
  const R ratio = small == large ? R{1} : small / large;
  return {log(large) + log1p(ratio * ratio) / 2, angle};
}

// Past this, sinh and cosh are both e^x/2 in double precision.
inline constexpr int hyperbolic_limit = 20;

template <class R>
LAZULI_SHARED Complex<R> sinh(Complex<R> a) {
  if (fabs(a.re) > hyperbolic_limit) {
    return {times_exp(copysign(R{0.5}, a.re) * cos(a.im), fabs(a.re)),
            times_exp(sin(a.im) / 2, fabs(a.re))};
  }
  return {sinh(a.re) * cos(a.im), cosh(a.re) * sin(a.im)};
}

template <class R>
LAZULI_SHARED Complex<R> cosh(Complex<R> a) {
  if (fabs(a.re) > hyperbolic_limit) {
    return copysign(R{1}, a.re) * sinh(a);
  }
  return {cosh(a.re) * cos(a.im), sinh(a.re) * sin(a.im)};
}

template <class R>
LAZULI_SHARED Complex<R> tanh(Complex<R> a) {
  const R c = cos(a.im);
  if (fabs(a.re) > hyperbolic_limit) {
    return {copysign(R{1}, a.re), 4 * sin(a.im) * c * exp(-2 * fabs(a.re))};
  }
  const R s = sinh(a.re);
  return Complex<R>{s * cosh(a.re), sin(a.im) * c} / (s * s + c * c);
}

// clang-format off
template <class R> LAZULI_SHARED Complex<R> sin(Complex<R> a) { return -times_i(sinh(times_i(a))); }
template <class R> LAZULI_SHARED Complex<R> cos(Complex<R> a) { return cosh(times_i(a)); }
template <class R> LAZULI_SHARED Complex<R> tan(Complex<R> a) { return -times_i(tanh(times_i(a))); }
template <class R> LAZULI_SHARED Complex<R> log10(Complex<R> a) { return log(a) / log(R{10}); }
// clang-format on

template <class R>
LAZULI_SHARED Complex<R> pow(Complex<R> a, Complex<R> b) {
  if (is_zero(b)) {
    return {1, 0};
  }
  return is_zero(a) && b.re > 0 ? Complex<R>{} : exp(b * log(a));
}

template <class R>
LAZULI_SHARED Complex<R> pow(Complex<R> a, R b) {
  return pow(a, Complex<R>{b, 0});
}

template <class R>
LAZULI_SHARED Complex<R> pow(R a, Complex<R> b) {
  return pow(Complex<R>{a, 0}, b);
}

}  // namespace lazuli::detail::device
