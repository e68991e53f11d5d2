// What the operations that move elements about are asked to do. Each maker throws a ShapeError for
// a request that has no result.
#pragma once

#include <lazuli/core/window.hpp>

namespace lazuli {

// What lies beyond the ends of a line 1 2 3: 0 0, or 3 3, or 2 1, or 1 2.
enum class Edge : std::uint8_t { zero, nearest, mirror, wrap };

// How much of a convolution is kept: all of it, its middle in the size of the first operand, or the
// part where one operand covers the other.
enum class Conv : std::uint8_t { full, same, valid };

namespace detail {

enum class Dimension : std::uint8_t { rows, cols, members };

// Along one axis, element i of the result is element (i + offset)/repeats of the source.
struct AxisMap {
  Index offset = 0;
  Edge edge = Edge::zero;
  Index repeats = 1;

  bool operator==(const AxisMap&) const = default;
};

struct Remap {
  Shape shape;
  AxisMap down = {};
  AxisMap across = {};

  AxisMap& along(Dimension dimension) { return dimension == Dimension::rows ? down : across; }
  [[nodiscard]] AxisMap along(Dimension dimension) const {
    return dimension == Dimension::rows ? down : across;
  }

  bool operator==(const Remap&) const = default;
};

struct Margins {
  Index top = 0;
  Index bottom = 0;
  Index left = 0;
  Index right = 0;
};

Remap shifting(std::string_view operation, Shape source, Index down, Index right, Edge edge);
Remap padding(Shape source, Margins margins, Edge edge);
Remap tiling(std::string_view operation, Shape source, Index down, Index across);
// It has an element for each row of the first matrix and each row of the second.
Shape pairing(Shape first, Shape second);
// Its offsets are those of the kept part in the full convolution.
Remap convolving(std::string_view operation, Shape signal, Shape taps, Conv mode);

constexpr Index& size_along(Dimension dimension, Shape& shape) {
  if (dimension == Dimension::members) {
    return shape.count;
  }
  return dimension == Dimension::rows ? shape.rows : shape.cols;
}
constexpr Index extent_along(Dimension dimension, Shape shape) {
  return size_along(dimension, shape);
}

// A user's indices are checked. Of lazuli's own, one that is out of range is meant to be left out.
enum class Indices : std::uint8_t { checked, trusted };

// What a scatter does with its terms. Those of `count` are all 1.
enum class Combine : std::uint8_t { overwrite, add, count };

// Indices take the place of one of the three positions of an element.
struct Picking {
  Shape shape;  // of the elements that are picked
  Dimension dimension;
  Indices indices = Indices::checked;
  Combine combine = Combine::overwrite;
  bool is_transposed = false;  // the source is transposed first, since a type cannot hold an axis

  bool operator==(const Picking&) const = default;
};

Picking picking(std::string_view operation, Shape whole, Dimension dimension, Index count);
Picking picking_along(Shape whole, Shape indices, Rank rank, Axis lines);
void check_mask_size(Index size, Index lines);
double bin_width(double low, double high, Index bins);
void check_span(Index low, Index high);

// start, start + step and so on.
struct Progression {
  Index start;
  Index step;
  Index size;
};

Progression progression(Index start, Index stop, Index step);
Index steps_between(double start, double stop, double step);
void check_within(const Progression& indices, Index extent);
Rectangle strided_window(Shape whole, Dimension dimension, const Progression& indices);

}  // namespace detail
}  // namespace lazuli
