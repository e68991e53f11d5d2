// Scaling by powers of two, and dividing many numbers by one.
#pragma once
#include <lazuli/codegen/element/functions.cuh>
#include <lazuli/codegen/steps/shared/unit_triangle.cuh>

namespace lazuli::detail::device {

template <class T>
using RealOf = decltype(real(T{}));

template <class T>
__device__ RealOf<T> squared_size(T a, RealOf<T> plus = 0) {
  if constexpr (!is_same<T, RealOf<T>>) {
    plus = fma(imag(a), imag(a), plus);
  }
  return fma(real(a), real(a), plus);
}

// The power of two that brings this size to between 1 and 2, or as near as the range allows.
template <class R>
__device__ R scale_for(R size) {
  return power_of_two<R>(-binary_exponent(size));
}

// Divides many numbers by one, without a branch. A quotient is right to the last bit or so, and
// exact if it can be. A quotient near overflow gives NaN. A divisor of 0 gives zeros, but only for
// dividends below 4.
template <class T>
class Divisor {
 public:
  Divisor() = default;
  __device__ explicit Divisor(T divisor)
      : scale_(scale_for(rough_size(divisor))), scaled_(divisor * scale_) {
    if constexpr (is_same<T, RealOf<T>>) {
      reciprocal_ = rough_reciprocal(scaled_);
    } else {
      reciprocal_ = conj(scaled_) * rough_reciprocal(squared_size(scaled_));
    }
    reciprocal_ = is_zero(divisor) ? T{} : reciprocal_;
  }

  __device__ T operator()(T dividend) const {
    dividend = dividend * scale_;
    const T rough = dividend * reciprocal_;
    return multiply_add(multiply_add(-scaled_, rough, dividend), reciprocal_, rough);
  }

 private:
  RealOf<T> scale_;
  T scaled_;
  T reciprocal_;
};

}  // namespace lazuli::detail::device
