// The 16-bit floating-point types. They only store: arithmetic on them is done in float.
#pragma once

#include <cstdint>
#include <type_traits>

namespace lazuli {
namespace detail {

enum class HalfFormat : std::uint8_t { ieee, brain };

// Rounds to nearest, ties to even.
std::uint16_t to_half_bits(HalfFormat format, float value);
float from_half_bits(HalfFormat format, std::uint16_t bits);

template <HalfFormat Format>
class Half {
 public:
  Half() = default;

  template <class N>
    requires std::is_arithmetic_v<N>
  Half(N number) : bits_(to_half_bits(Format, static_cast<float>(number))) {}

  operator float() const { return from_half_bits(Format, bits_); }

 private:
  std::uint16_t bits_;
};

template <class T>
inline constexpr bool is_half_v = false;
template <HalfFormat Format>
inline constexpr bool is_half_v<Half<Format>> = true;

}  // namespace detail

// They have the bits of CUDA's __half and __nv_bfloat16.
using float16 = detail::Half<detail::HalfFormat::ieee>;
using bfloat16 = detail::Half<detail::HalfFormat::brain>;

}  // namespace lazuli
