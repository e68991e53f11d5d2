#include <lazuli/core/sorting.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace lazuli::detail {

Sorting sorting(std::string_view operation, Shape whole, Axis lines, Sorted wanted,
                Direction direction) {
  const Index length =
      lines == per_col ? known(operation, whole).rows : known(operation, whole).cols;
  if (length > std::numeric_limits<int>::max()) {
    throw ShapeError(
        text('[', operation, "] a line of ", length, " elements is past the limit of 2^31 - 1"));
  }
  return {whole, lines, wanted, direction};
}

Sorting best_of(Shape whole, Axis lines, Index k, Direction direction) {
  Sorting best = sorting("topk", whole, lines, Sorted::positions, direction);
  Index& kept = lines == per_col ? best.shape.rows : best.shape.cols;
  if (k < 0 || k > kept) {
    throw ShapeError(text("[topk] ", k, " elements cannot be chosen from ", kept));
  }
  kept = k;
  return best;
}

Interpolation interpolation(std::string_view operation, Shape whole, Axis lines, double q) {
  if (std::isnan(q) || q < 0 || q > 1) {
    throw ShapeError(text('[', operation, "] q must be from 0 to 1, not ", q));
  }
  Sorting bracket = sorting(operation, whole, lines, Sorted::bracket, ascending);
  const auto [length, count, members] = lines == per_col ? whole : whole.transposed();
  const double place = q * static_cast<double>(std::max<Index>(length - 1, 0));
  bracket.shape = {2, count, members};
  bracket.rank = static_cast<Index>(place);
  return {bracket, place - std::floor(place)};
}

}  // namespace lazuli::detail
