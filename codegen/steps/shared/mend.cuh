// A NaN or an infinity spoils the whole of a transform, but only a few elements of a convolution.
// This sums the terms of each spoilt element directly, on either device.
#pragma once

#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

template <class T>
struct Plane {
  T* first;
  Index row_stride;
  Index col_stride;
  Index rows;
  Index cols;

  LAZULI_SHARED T& operator()(Index i, Index j) const {
    return first[i * row_stride + j * col_stride];
  }
};

template <class T>
struct Convolved {
  Plane<T> signal;
  Plane<T> taps;
  Plane<T> result;
  Index run;  // so many elements in a row come from one transform
  Index top;  // these two say where the result lies in the full convolution
  Index left;

  // One element tells for all the others.
  [[nodiscard]] LAZULI_SHARED bool is_spoilt(Index which_run) const {
    const Index first = which_run * run;
    return !is_finite(result(first % result.rows, first / result.rows));
  }

  // Threads may share a run, each from its own first element.
  LAZULI_SHARED void mend(Index which_run, Index first, Index step) const {
    const Index end = lesser((which_run + 1) * run, result.rows * result.cols);
    for (Index k = which_run * run + first; k < end; k += step) {
      const Index i = k % result.rows;
      const Index j = k / result.rows;
      result(i, j) = Convert<T>::from(sum_at(top + i, left + j));
    }
  }

 private:
  // In double, because a long running sum of floats would be less accurate than the transforms.
  [[nodiscard]] LAZULI_SHARED auto sum_at(Index i, Index j) const {
    using Wide = decltype(widened(T{}));
    const Index end = lesser(i + 1, taps.rows);
    Wide sum{};
    for (Index q = greater(j + 1 - signal.cols, Index{0}); q < lesser(j + 1, taps.cols); ++q) {
      for (Index p = greater(i + 1 - signal.rows, Index{0}); p < end && !is_nan(real(sum)); ++p) {
        sum = sum + widened(taps(p, q)) * widened(signal(i - p, j - q));
      }
    }
    return sum;
  }

  LAZULI_SHARED static double widened(double a) { return a; }
  template <class R>
  LAZULI_SHARED static Complex<double> widened(Complex<R> a) {
    return Convert<Complex<double>>::from(a);
  }
};

#ifdef LAZULI_KERNEL
// Each thread looks at one run, and then the block mends those that are spoilt.
template <int Threads, class T>
__device__ void mend_runs(const Convolved<T>& convolved, Index runs, int runs_per_block) {
  __shared__ bool is_spoilt[Threads];  // NOLINT(modernize-avoid-c-arrays): kernels have no others
  const int own = static_cast<int>(threadIdx.x);
  const Index first = Index{blockIdx.x} * runs_per_block;
  is_spoilt[own] = own < runs_per_block && first + own < runs && convolved.is_spoilt(first + own);
  if (__syncthreads_or(is_spoilt[own] ? 1 : 0) == 0) {
    return;
  }
  for (int k = 0; k < runs_per_block; ++k) {
    if (is_spoilt[k]) {
      convolved.mend(first + k, own, Threads);
    }
  }
}
#endif

}  // namespace lazuli::detail::device
