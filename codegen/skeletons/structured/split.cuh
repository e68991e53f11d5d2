// The end of a float product that was made from 16-bit pieces of scaled rows and columns. Those
// that would have lost digits were scaled by NaN.
#pragma once
#include <lazuli/codegen/skeletons/structured/panels.cuh>

namespace lazuli::detail::device {

// A block takes the scales off a square of the result or, if that has a NaN, computes it in float.
template <Reading Read, Along XWay, int Side, int Threads>
__device__ void finish_split(const Mapped<float>& a, const ProductArgs<float>& with,
                             const float* row_scales, const float* col_scales) {
  constexpr int step = Threads / Side;
  Panels<float, Read, float, Strided<float>, Whole, XWay, Side, Side, 16, 8, 8, 1> in_float(a,
                                                                                            with);
  const Index i = in_float.top() + thread() % Side;
  const Index left = in_float.left() + thread() / Side;
  const Index end = i < in_float.rows() ? with.columns - left : 0;
  float held[Side / step];
  bool has_nan = false;
#pragma unroll
  for (Index k = 0; k < Side / step; ++k) {
    held[k] = k * step < end ? with.y(i, left + k * step) : 0;
    has_nan = has_nan || is_nan(held[k]);
  }
  if (__syncthreads_or(has_nan ? 1 : 0) != 0) {
    return in_float.run();
  }
  // In double, so that only the result can overflow.
  const double factor = end > 0 ? double{with.alpha} / row_scales[i] : 0;
#pragma unroll
  for (Index k = 0; k < Side / step; ++k) {
    if (k * step < end) {
      with.y(i, left + k * step) =
          static_cast<float>(held[k] * factor * (1 / col_scales[left + k * step]));
    }
  }
}

}  // namespace lazuli::detail::device
