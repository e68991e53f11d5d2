#include <lazuli/core/half.hpp>

#include <Eigen/Core>

namespace lazuli::detail {

using Eigen::numext::bit_cast;

// The rest of this file is hidden, with Eigen.
[[gnu::visibility("default")]] std::uint16_t to_half_bits(HalfFormat format, float value) {
  return format == HalfFormat::ieee ? bit_cast<std::uint16_t>(Eigen::half(value))
                                    : bit_cast<std::uint16_t>(Eigen::bfloat16(value));
}

[[gnu::visibility("default")]] float from_half_bits(HalfFormat format, std::uint16_t bits) {
  return format == HalfFormat::ieee ? static_cast<float>(bit_cast<Eigen::half>(bits))
                                    : static_cast<float>(bit_cast<Eigen::bfloat16>(bits));
}

}  // namespace lazuli::detail
