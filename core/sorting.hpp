// What a sort is asked for. Each maker throws a ShapeError for a request that has no result.
#pragma once

#include <lazuli/core/window.hpp>

namespace lazuli {

enum class Direction : std::uint8_t { ascending, descending };
inline constexpr Direction ascending = Direction::ascending;
inline constexpr Direction descending = Direction::descending;

namespace detail {

// What is wanted of each sorted line.
enum class Sorted : std::uint8_t {
  values,
  positions,  // of the first so many
  bracket,    // the values at one rank and the next, or NaN if the line has one
};

struct Sorting {
  Shape shape;  // of the result; a bracket is a column for each line
  Axis lines;
  Sorted wanted;
  Direction direction = ascending;
  Index rank = 0;

  bool operator==(const Sorting&) const = default;
};

Sorting sorting(std::string_view operation, Shape whole, Axis lines, Sorted wanted,
                Direction direction);
Sorting best_of(Shape whole, Axis lines, Index k, Direction direction);

// A quantile lies between the two values of a bracket.
struct Interpolation {
  Sorting bracket;
  double weight;  // of the second
};

Interpolation interpolation(std::string_view operation, Shape whole, Axis lines, double q);

}  // namespace detail
}  // namespace lazuli
