// The element functions that compute positions, and the keys by which elements are sorted.
#pragma once
#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

// These bring a position from between -n and 2n - 1 into a line of n elements.
LAZULI_SHARED inline Index nearest_position(Index i, Index n) {
  return lesser(greater(i, Index{0}), n - 1);
}
LAZULI_SHARED inline Index mirrored_position(Index i, Index n) {
  return i < n ? magnitude(i) : 2 * (n - 1) - i;
}
LAZULI_SHARED inline Index wrapped_position(Index i, Index n) {
  return i + (i < 0 ? n : 0) - (i >= n ? n : 0);
}

// An index that is out of range is reported as a positive number, by adding this to it.
inline constexpr Index stray_bias = Index{1} << 54;

// It is 0 for an index that is in range.
LAZULI_SHARED inline Index stray_index(Index i, Index n) {
  return 0 <= i && i < n ? 0 : lesser(greater(i, 1 - stray_bias), stray_bias - 1) + stray_bias;
}

// Keys are whole numbers in the order of their elements, with NaN last. That of a float is in the
// low 32 bits, which make a word. A plan keeps words in arrays of float.
inline constexpr Index highest_key = 0x7fffffffffffffff;
inline constexpr unsigned highest_word = 0xffffffff;
inline constexpr unsigned sign_of_a_float = 0x80000000;

LAZULI_SHARED inline Index sort_key(Index a) { return a; }
LAZULI_SHARED inline Index sort_key(double a) {
  const auto bits = with_bits_of<Index>(a);
  const Index ordered = bits < 0 ? bits ^ highest_key : bits;
  return is_nan(a) ? highest_key : ordered;
}
LAZULI_SHARED inline Index sort_key(float a) {
  const auto bits = with_bits_of<unsigned>(a);
  const unsigned ordered = bits ^ (sign_of_a_float | (0U - (bits >> 31)));
  return is_nan(a) ? highest_word : ordered;
}

LAZULI_SHARED inline double double_of_key(Index key) {
  return with_bits_of<double>(key < 0 ? key ^ highest_key : key);
}
LAZULI_SHARED inline float float_of_key(Index key) {
  const auto word = static_cast<unsigned>(key);
  return with_bits_of<float>(word >= sign_of_a_float ? word ^ sign_of_a_float : ~word);
}

LAZULI_SHARED inline float word_of_key(Index key) {
  return with_bits_of<float>(static_cast<unsigned>(key));
}
template <class R>
LAZULI_SHARED Index key_of_word(R word) {
  return with_bits_of<unsigned>(static_cast<float>(word));
}

}  // namespace lazuli::detail::device
