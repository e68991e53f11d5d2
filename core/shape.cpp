#include <lazuli/core/shape.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <cmath>

namespace lazuli::detail {

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  const auto size = [](Index count) { return count == any_size ? "any" : text(count); };
  return out << (shape.count == 1 ? "" : text(shape.count, "×")) << size(shape.rows) << "×"
             << size(shape.cols);
}

Shape known(std::string_view operation, Shape shape) {
  if (!shape.is_known()) {
    throw ShapeError(text('[', operation, "] ", shape, " is not a whole shape: each_row, each_col ",
                          "and eye() take their size from a matrix beside them"));
  }
  return shape;
}

void check_square(std::string_view operation, Shape shape) {
  if (known(operation, shape).rows != shape.cols) {
    throw ShapeError(text('[', operation, "] ", shape, " is not square"));
  }
}

bool Strided::walks_like(const Strided& other) const {
  return shape == other.shape && (shape.rows <= 1 || row_stride == other.row_stride) &&
         (shape.cols <= 1 || col_stride == other.col_stride) &&
         (shape.count <= 1 || batch_stride == other.batch_stride);
}

Strided tight(Shape shape, Layout layout) {
  const Index member = shape.count > 1 ? shape.rows * shape.cols : 0;
  if (layout == row_major) {
    return {shape, std::max<Index>(shape.cols, 1), 1, member};
  }
  return {shape, 1, std::max<Index>(shape.rows, 1), member};
}

bool is_tight(const Strided& strided, Layout layout) {
  return strided.walks_like(tight(strided.shape, layout));
}

Index packed_size(Index order) { return order * (order + 1) / 2; }

Index packed_order(std::string_view operation, Index size) {
  // n² < n(n+1) < (n + ½)², so the root is half a unit from any rounding trouble.
  const auto order = static_cast<Index>(std::sqrt(2 * static_cast<double>(size)));
  if (packed_size(order) != size) {
    const Index below = packed_size(order) < size ? order : order - 1;
    throw ShapeError(text('[', operation, "] a packed triangle has n(n+1)/2 elements, not ", size,
                          ": the nearest lengths are ", packed_size(below), " and ",
                          packed_size(below + 1)));
  }
  return order;
}

}  // namespace lazuli::detail
