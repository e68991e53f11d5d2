// Element arithmetic for generated kernels. <cuda/std/complex> would add a second to every compile.
#pragma once

namespace lazuli::detail::device {

template <class R>
struct alignas(2 * sizeof(R)) Complex {
  R re;
  R im;
};

template <class R>
__device__ Complex<R> operator-(Complex<R> a) {
  return {-a.re, -a.im};
}

template <class R>
__device__ bool operator==(Complex<R> a, Complex<R> b) {
  return a.re == b.re && a.im == b.im;
}

// A real operand is never widened to complex first: its zero would turn an infinity into NaN.
// clang-format off
template <class R> __device__ Complex<R> operator+(Complex<R> a, Complex<R> b) { return {a.re + b.re, a.im + b.im}; }
template <class R> __device__ Complex<R> operator+(Complex<R> a, R b) { return {a.re + b, a.im}; }
template <class R> __device__ Complex<R> operator+(R a, Complex<R> b) { return b + a; }
template <class R> __device__ Complex<R> operator-(Complex<R> a, Complex<R> b) { return a + -b; }
template <class R> __device__ Complex<R> operator-(Complex<R> a, R b) { return a + -b; }
template <class R> __device__ Complex<R> operator-(R a, Complex<R> b) { return a + -b; }
template <class R> __device__ Complex<R> operator*(Complex<R> a, R b) { return {a.re * b, a.im * b}; }
template <class R> __device__ Complex<R> operator*(R a, Complex<R> b) { return b * a; }
template <class R> __device__ Complex<R> operator/(Complex<R> a, R b) { return {a.re / b, a.im / b}; }
// clang-format on

template <class R>
__device__ Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Both sides are scaled by exact powers of two, so nothing overflows or underflows early.
template <class R>
__device__ Complex<R> operator/(Complex<R> a, Complex<R> b) {
  if (b.im == 0) {
    return a / b.re;
  }
  if (isinf(b.re) || isinf(b.im)) {
    return a * R{0};
  }
  const auto normalise = [](Complex<R>& z) {
    int exponent = 0;
    frexp(fmax(fabs(z.re), fabs(z.im)), &exponent);
    z = {ldexp(z.re, -exponent), ldexp(z.im, -exponent)};
    return exponent;
  };
  const int exponent = normalise(a) - normalise(b);
  const Complex<R> quotient = a * Complex<R>{b.re, -b.im} / (b.re * b.re + b.im * b.im);
  return {ldexp(quotient.re, exponent), ldexp(quotient.im, exponent)};
}

template <class R>
__device__ Complex<R> operator/(R a, Complex<R> b) {
  return Complex<R>{a, 0} / b;
}

template <class R>
__device__ Complex<R> conj(Complex<R> a) {
  return {a.re, -a.im};
}

template <class T>
__device__ bool is_zero(T a) {
  return a == T{};
}

// Kernels are compiled without contraction, so that formulas round as written; sums ask for it.
template <class R>
__device__ R multiply_add(R a, R b, R c) {
  return fma(a, b, c);
}

template <class R>
__device__ Complex<R> multiply_add(Complex<R> a, Complex<R> b, Complex<R> c) {
  return {fma(a.re, b.re, fma(-a.im, b.im, c.re)), fma(a.re, b.im, fma(a.im, b.re, c.im))};
}

template <class To>
struct Convert {
  template <class From>
  __device__ static To from(From a) {
    return static_cast<To>(a);
  }
};

template <class R>
struct Convert<Complex<R>> {
  template <class From>
  __device__ static Complex<R> from(From a) {
    return {static_cast<R>(a), 0};
  }
  template <class From>
  __device__ static Complex<R> from(Complex<From> a) {
    return {static_cast<R>(a.re), static_cast<R>(a.im)};
  }
};

}  // namespace lazuli::detail::device
