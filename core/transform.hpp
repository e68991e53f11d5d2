// What a discrete Fourier transform is asked to do.
#pragma once

#include <lazuli/core/shape.hpp>

namespace lazuli::detail {

// The spectrum of a real signal is kept up to its middle: the rest is the mirror image.
enum class Transform : std::uint8_t { forward, inverse, from_real, to_real };

constexpr bool is_inverse(Transform transform) {
  return transform == Transform::inverse || transform == Transform::to_real;
}

constexpr bool has_no_factor_above(Index largest, Index n) {
  for (Index factor = 2; factor <= largest; ++factor) {
    while (n % factor == 0) {
      n /= factor;
    }
  }
  return n == 1;
}

constexpr Index convolved_size(Index a, Index b) { return a == 0 || b == 0 ? 0 : a + b - 1; }

// Whether each column is a signal, or each row, or the whole matrix.
enum class Axes : std::uint8_t { cols, rows, both };

struct Signals {
  Shape shape;  // in time, once they are padded or cut
  Axes axes;
  Index planes = 1;  // that stand side by side, where each has both axes

  [[nodiscard]] constexpr Signals transposed() const {
    const Axes other = axes == Axes::cols ? Axes::rows : Axes::cols;
    return {shape.transposed(), axes == Axes::both ? axes : other, planes};
  }
  // How many elements each has.
  [[nodiscard]] constexpr Index length() const {
    return (axes == Axes::rows ? 1 : shape.rows) * (axes == Axes::cols ? 1 : shape.cols / planes);
  }
  [[nodiscard]] constexpr Shape taken_by(Transform transform) const {
    return transform == Transform::to_real ? halved() : shape;
  }
  [[nodiscard]] constexpr Shape given_by(Transform transform) const {
    return transform == Transform::from_real ? halved() : shape;
  }

  bool operator==(const Signals&) const = default;

 private:
  [[nodiscard]] constexpr Shape halved() const {
    const Index bins = length() == 0 ? 0 : length() / 2 + 1;
    return axes == Axes::rows ? Shape{shape.rows, bins, shape.count}
                              : Shape{bins, shape.cols, shape.count};
  }
};

}  // namespace lazuli::detail
