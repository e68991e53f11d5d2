// A NaN or an infinity spoils the whole of a transform, but only a few elements of a convolution.
// This sums the terms of each spoilt element directly, on either device.
#pragma once

#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

template <class T>
struct Line {
  T* first;
  Index step;
  Index size;

  LAZULI_SHARED T& operator[](Index k) const { return first[k * step]; }
};

template <class T>
struct Convolved {
  Line<T> signal;
  Line<T> taps;
  Line<T> result;
  Index run;  // so many elements in a row come from one transform

  // One element tells for all the others.
  [[nodiscard]] LAZULI_SHARED bool is_spoilt(Index which_run) const {
    return !is_finite(result[which_run * run]);
  }

  // Threads may share a run, each from its own first element.
  LAZULI_SHARED void mend(Index which_run, Index first, Index step) const {
    const Index end = lesser((which_run + 1) * run, result.size);
    for (Index i = which_run * run + first; i < end; i += step) {
      result[i] = Convert<T>::from(sum_at(i));
    }
  }

 private:
  // In double, because a long running sum of floats would be less accurate than the transforms.
  [[nodiscard]] LAZULI_SHARED auto sum_at(Index i) const {
    using Wide = decltype(widened(T{}));
    const Index end = lesser(i + 1, taps.size);
    Wide sum{};
    for (Index j = greater(i + 1 - signal.size, Index{0}); j < end && !is_nan(real(sum)); ++j) {
      sum = sum + widened(taps[j]) * widened(signal[i - j]);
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
