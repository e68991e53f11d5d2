// Dividing many numbers by one, with infinities and the ends of the range as a division has them.
#pragma once
#include <lazuli/codegen/skeletons/common/divisor.cuh>

namespace lazuli::detail::device {

// It divides reals in a third of the instructions, where many share the divisor. An exact remainder
// corrects the product with the reciprocal, so it rounds as a division does, unless the remainder
// underflows.
template <class R>
class SharedDivisor {
 public:
  SharedDivisor() = default;
  __device__ explicit SharedDivisor(R divisor)
      : scale_(power_of_two<R>(-lesser(binary_exponent(divisor) + 1, highest_power<R>))),
        scaled_(divisor * scale_),
        reciprocal_(1 / scaled_) {}

  __device__ R operator()(R dividend) const {
    const R estimate = dividend * scale_ * reciprocal_;
    const R remainder = fma(-estimate, scaled_, dividend * scale_);
    return fabs(remainder) > 0 && isfinite(estimate) ? fma(remainder, reciprocal_, estimate)
                                                     : estimate;
  }

 private:
  R scale_;
  R scaled_;
  R reciprocal_;
};

template <class R>
__device__ R over_shared_divisor(R a, R b) {
  return SharedDivisor<R>(b)(a);
}

// For unknowns, whose infinities have to stay infinite unless they are complex.
template <class T>
__device__ auto divisor_for_unknowns(T divisor) {
  if constexpr (is_same<T, RealOf<T>>) {
    return SharedDivisor<T>(divisor);
  } else {
    return Divisor<T>(divisor);
  }
}

}  // namespace lazuli::detail::device
