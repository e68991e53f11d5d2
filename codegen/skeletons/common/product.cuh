// What the kernels for Y = alpha*A*X + beta*Y have in common, where A is structured.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/csr.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>

namespace lazuli::detail::device {

// The matrix is read once, so it should be the first to leave the caches.
template <class R>
__device__ R load_streaming(const R* from) {
  return __ldcs(from);
}

__device__ inline Complex<float> load_streaming(const Complex<float>* from) {
  const float2 value = __ldcs(reinterpret_cast<const float2*>(from));
  return {value.x, value.y};
}

__device__ inline Complex<double> load_streaming(const Complex<double>* from) {
  const double2 value = __ldcs(reinterpret_cast<const double2*>(from));
  return {value.x, value.y};
}

// X is a Strided, or a LookedUp if it is structured too.
template <class T, class X = Strided<T>>
struct ProductArgs {
  X x;
  Strided<T> y;
  Index columns;
  T alpha;
  T beta;

  // As in BLAS, a beta of 0 leaves it unread.
  [[nodiscard]] __device__ T old(Index i, Index column) const {
    return is_zero(beta) ? T{} : y(i, column);
  }

  __device__ void write(Index i, Index column, T sum, T old_value) const {
    y(i, column) = multiply_add(beta, old_value, alpha * sum);
  }
};

template <class R>
__device__ R from_lane(R value, int source) {
  return __shfl_sync(~0U, value, source);
}

template <class R>
__device__ Complex<R> from_lane(Complex<R> value, int source) {
  return {from_lane(value.re, source), from_lane(value.im, source)};
}

// Sums each of `Count` values over `Lanes` neighbouring lanes. Lane l of them gets the sum of value
// l*Count/Lanes. Each step halves the values, so all of them take few more shuffles than one.
template <int Lanes, int Count, class T>
__device__ T sums_over_lanes(T (&values)[Count]) {
  static_assert(Count <= Lanes);
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    const int half = Count * distance / Lanes;
    const bool is_high = (lane() & distance) != 0;
#pragma unroll
    for (int k = 0; k < (Count + 1) / 2; ++k) {
      if (k == 0 || k < half) {
        const T kept = is_high ? values[k + half] : values[k];
        values[k] = kept + from_lane(is_high ? values[k] : values[k + half], lane() ^ distance);
      }
    }
  }
  return values[0];
}

// Adds the values of threads that are `Size` apart, for the first `Size` threads. It is a barrier.
template <int Size, int Parts, class T>
__device__ T sum_of_parts(T value) {
  __shared__ T values[Parts * Size];
  values[thread()] = value;
  __syncthreads();
  if (thread() < Size) {
#pragma unroll
    for (int part = 1; part < Parts; ++part) {
      value = value + values[thread() + part * Size];
    }
  }
  return value;
}

}  // namespace lazuli::detail::device
