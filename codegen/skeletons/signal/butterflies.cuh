// A short transform in one thread's registers. Every index is known once the loops are unrolled.
#pragma once
#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

// exp(-2πi*turns)
__device__ inline Complex<float> root_of_unity(float turns) {
  Complex<float> root;
  sincospif(-2 * turns, &root.im, &root.re);
  return root;
}

__device__ inline Complex<double> root_of_unity(double turns) {
  Complex<double> root;
  sincospi(-2 * turns, &root.im, &root.re);
  return root;
}

// exp(-2πik/32), for k below 8.
template <class R>
__device__ Complex<R> small_root(int k) {
  constexpr double cosines[] = {1,
                                0.98078528040323044913,
                                0.92387953251128675613,
                                0.83146961230254523708,
                                0.70710678118654752440,
                                0.55557023301960222474,
                                0.38268343236508977173,
                                0.19509032201612826785,
                                0};
  return {static_cast<R>(cosines[k]), static_cast<R>(-cosines[8 - k])};
}

template <class R>
__device__ Complex<R> multiply(Complex<R> a, Complex<R> b) {
  return {fma(a.re, b.re, -a.im * b.im), fma(a.re, b.im, a.im * b.re)};
}

__device__ constexpr int bit_reversed(int k, int size) {
  return ((k & 1) << 4 | (k & 2) << 2 | (k & 4) | (k & 8) >> 2 | (k & 16) >> 4) / (32 / size);
}

// Whether input r is first multiplied by exp(-2πi*turns*r/Radix).
enum class Twist : unsigned char { none, given };

// Joins transforms of `Size`/2 points in pairs, and so on up to `Radix`. The twist is folded into
// each level's roots, where it costs no multiplication of the data.
template <Twist How, int Size = 2, int Radix, class R>
__device__ void join_halves(Complex<R> (&v)[Radix], R turns) {
  constexpr int half = Size / 2;
  constexpr int quarter = (half + 1) / 2;
  const Complex<R> twist = How == Twist::given ? root_of_unity(turns * (R{1} / Size)) : R{1};
#pragma unroll
  for (int pair = 0; pair < Radix / 2; ++pair) {
    const int k = pair % half;
    Complex<R>& even = v[pair / half * Size + k];
    Complex<R>& odd = v[pair / half * Size + k + half];
    const Complex<R> a = even;
    const Complex<R> b = k < quarter ? odd : Complex<R>{odd.im, -odd.re};
    const Complex<R> fixed = small_root<R>(k % quarter * (32 / Size));
    if (How == Twist::none && k % quarter == 0) {
      even = a + b;
      odd = a - b;
    } else {
      const Complex<R> twisted = k % quarter == 0 ? twist : multiply(twist, fixed);
      even = multiply_add(How == Twist::none ? fixed : twisted, b, a);
      odd = {fma(R{2}, a.re, -even.re), fma(R{2}, a.im, -even.im)};
    }
  }
  if constexpr (Size < Radix) {
    join_halves<How, 2 * Size>(v, turns);
  }
}

// Transforms the `Radix` elements of `held` that lie evenly spread from `first` on.
template <int Radix, Twist How, int Points, class R>
__device__ void transform_in_registers(Complex<R> (&held)[Points], int first, R turns) {
  Complex<R> v[Radix];
#pragma unroll
  for (int r = 0; r < Radix; ++r) {
    v[bit_reversed(r, Radix)] = held[first + r * (Points / Radix)];
  }
  join_halves<How>(v, turns);
#pragma unroll
  for (int r = 0; r < Radix; ++r) {
    held[first + r * (Points / Radix)] = v[r];
  }
}

}  // namespace lazuli::detail::device
