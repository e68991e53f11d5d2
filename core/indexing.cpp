#include <lazuli/core/indexing.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>
#include <utility>

namespace lazuli::detail {
namespace {

// It is far past any memory, and a double holds every position up to it.
constexpr double most_generated = 0x1p48;

void check_size(std::string_view operation, double rows, double cols, Index count) {
  if (!(std::max(rows, 1.0) * std::max(cols, 1.0) * static_cast<double>(count) <= most_generated)) {
    throw ShapeError(text('[', operation, "] the result is past the limit of 2^48 elements"));
  }
}

// The shortest move that does the same, so that a stencil is seen for what it is.
Index shortest_move(Index by, Index size, Edge edge) {
  if (edge == Edge::zero || edge == Edge::nearest) {
    return std::clamp(by, -size, size);
  }
  const Index period = std::max<Index>(edge == Edge::wrap ? size : 2 * size - 2, 1);
  const Index ahead = (by % period + period) % period;
  return ahead > period / 2 ? ahead - period : ahead;
}

[[noreturn]] void refuse_index(Index value, Index extent) {
  throw ShapeError(text("[index] ", value, " is out of range for a size of ", extent));
}

[[noreturn]] void refuse_step() {
  throw ShapeError("[arange] the step cannot be 0, and the ends and the step must be finite");
}

}  // namespace

Remap shifting(std::string_view operation, Shape source, Index down, Index right, Edge edge) {
  known(operation, source);
  return {source,
          {-shortest_move(down, source.rows, edge), edge},
          {-shortest_move(right, source.cols, edge), edge}};
}

Remap padding(Shape source, Margins margins, Edge edge) {
  const auto [top, bottom, left, right] = margins;
  const auto [rows, cols, count] = known("pad", source);
  if (std::min({top, bottom, left, right}) < 0) {
    throw ShapeError(text("[pad] a margin cannot be negative, as ",
                          std::min({top, bottom, left, right}), " is: cut with block or segment"));
  }
  const auto sum = [](auto... sizes) { return (static_cast<double>(sizes) + ...); };
  check_size("pad", sum(rows, top, bottom), sum(cols, left, right), count);
  const Shape shape{rows + top + bottom, cols + left + right, count};
  if (source.empty() && !shape.empty() && edge != Edge::zero) {
    throw ShapeError(text("[pad] ", source, " has no elements to fill its margins with"));
  }
  return {shape, {-top, edge}, {-left, edge}};
}

Remap tiling(std::string_view operation, Shape source, Index down, Index across) {
  const auto [rows, cols, count] = known(operation, source);
  if (down < 0 || across < 0) {
    throw ShapeError(text('[', operation, "] a number of copies cannot be negative, as ",
                          std::min(down, across), " is"));
  }
  const auto product = [](auto... sizes) { return (static_cast<double>(sizes) * ...); };
  check_size(operation, product(rows, down), product(cols, across), count);
  return {{rows * down, cols * across, count}, {0, Edge::wrap}, {0, Edge::wrap}};
}

Shape pairing(Shape first, Shape second) {
  if (known("sqdist", first).cols != known("sqdist", second).cols) {
    throw ShapeError(text("[sqdist] ", first, " and ", second, ": the numbers of columns differ"));
  }
  tiling("sqdist", first, second.rows, 1);  // which checks that all the differences can be counted
  return {first.rows, second.rows};
}

Remap convolving(std::string_view operation, Shape signal, Shape taps, Conv mode) {
  if (known(operation, signal).empty() || known(operation, taps).empty()) {
    return {mode == Conv::same ? signal : Shape{0, signal.cols == 1 ? 1 : 0}};
  }
  if (mode == Conv::full) {
    return {{signal.rows + taps.rows - 1, signal.cols + taps.cols - 1}};
  }
  if (mode == Conv::same) {
    return {signal, {(taps.rows - 1) / 2}, {(taps.cols - 1) / 2}};
  }
  if (signal.rows < taps.rows || signal.cols < taps.cols) {
    std::swap(signal, taps);
  }
  if (signal.rows < taps.rows || signal.cols < taps.cols) {
    throw ShapeError(text('[', operation, "] neither of ", taps, " and ", signal,
                          " covers the other, as Conv::valid needs"));
  }
  return {
      {signal.rows - taps.rows + 1, signal.cols - taps.cols + 1}, {taps.rows - 1}, {taps.cols - 1}};
}

Picking picking(std::string_view operation, Shape whole, Dimension dimension, Index count) {
  Shape shape = known(operation, whole);
  if (std::exchange(size_along(dimension, shape), count) == 0 && count > 0) {
    throw ShapeError(text('[', operation, "] every index is out of range for ", whole));
  }
  check_size(operation, static_cast<double>(shape.rows), static_cast<double>(shape.cols),
             shape.count);
  return {shape, dimension};
}

Picking picking_along(Shape whole, Shape indices, Rank rank, Axis lines) {
  const Shape rows = lines == per_row ? whole : whole.transposed();
  if (known("take_along", indices) !=
      Shape{known("take_along", rows).rows, 1, rank == Rank::batch ? rows.count : 1}) {
    throw ShapeError(text("[take_along] ", whole, " needs a column with one index for each ",
                          lines == per_row ? "row" : "column", ", not ", indices));
  }
  Picking each = picking("take_along", rows, Dimension::cols, indices.empty() ? 0 : 1);
  each.shape.cols = 1;
  each.is_transposed = lines == per_col;
  return each;
}

void check_mask_size(Index size, Index lines) {
  if (size != lines) {
    throw ShapeError(text("[index] a mask of ", size, " elements cannot pick from ", lines));
  }
}

double bin_width(double low, double high, Index bins) {
  const double step = (high - low) / static_cast<double>(bins);
  if (bins <= 0 || !std::isnormal(step) || step < 0 || low + step == low || high - step == high) {
    throw ShapeError(text("[histogram] ", bins, " bins do not fit between ", low, " and ", high,
                          ": low must be below high, both finite, and the edges distinct"));
  }
  return step;
}

void check_span(Index low, Index high) {
  // A remainder of 63 random bits favours no number by more than 2^-15 of its chance.
  if (high <= low || static_cast<double>(high) - static_cast<double>(low) > most_generated) {
    throw ShapeError(
        text("[randi] low must be below high, by at most 2^48, and they are ", low, " and ", high));
  }
}

Progression progression(Index start, Index stop, Index step) {
  if (step == 0) {
    refuse_step();
  }
  if (step > 0 ? stop <= start : stop >= start) {
    return {start, 1, 0};
  }
  // The distance may not fit an Index.
  const auto gap = [](Index a, Index b) {
    return static_cast<std::uint64_t>(std::max(a, b)) - static_cast<std::uint64_t>(std::min(a, b));
  };
  const std::uint64_t size = (gap(start, stop) - 1) / gap(step, 0) + 1;
  check_size("arange", static_cast<double>(size), 1, 1);
  return {start, size == 1 ? 1 : step, static_cast<Index>(size)};
}

Index steps_between(double start, double stop, double step) {
  if (step == 0 || !std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step)) {
    refuse_step();
  }
  const double steps = std::max(std::ceil((stop - start) / step), 0.0);
  check_size("arange", steps, 1, 1);
  return static_cast<Index>(steps);
}

void check_within(const Progression& indices, Index extent) {
  for (const Index k : {Index{0}, indices.size - 1}) {
    if (const Index end = indices.start + k * indices.step;
        indices.size > 0 && (end < 0 || end >= extent)) {
      refuse_index(end, extent);
    }
  }
}

Rectangle strided_window(Shape whole, Dimension dimension, const Progression& indices) {
  if (dimension == Dimension::cols) {
    return strided_window(whole.transposed(), Dimension::rows, indices).transposed();
  }
  check_within(indices, known("index", whole).rows);
  return {{{indices.size, whole.cols}, indices.size > 0 ? indices.start : 0, 0, indices.step}};
}

}  // namespace lazuli::detail
