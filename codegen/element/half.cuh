// The 16-bit types on a GPU, where they convert to and from float and do nothing else.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

struct Float16 {
  Float16() = default;
  __device__ explicit Float16(float value) {
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  }
  __device__ explicit operator float() const {
    float value = 0;  // NOLINT(misc-const-correctness): the instruction writes it
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
  }

  unsigned short bits;
};

// The top half of a float. Cards before Ampere have no instruction that rounds to it.
struct BFloat16 {
  BFloat16() = default;
  __device__ explicit BFloat16(float value) {
    const unsigned wide = __float_as_uint(value);
    const unsigned to_nearest_even = wide + 0x7fff + (wide >> 16 & 1);
    bits = static_cast<unsigned short>(isnan(value) ? 0x7fff : to_nearest_even >> 16);
  }
  __device__ explicit operator float() const { return __uint_as_float(unsigned{bits} << 16); }

  unsigned short bits;
};

}  // namespace lazuli::detail::device
