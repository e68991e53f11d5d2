// A part of a matrix or vector. Each maker throws a ShapeError if the part does not fit.
#pragma once

#include <lazuli/core/shape.hpp>

namespace lazuli::detail {

// Element (i, j) of the part is (top + i*row_step, left + j*col_step + i*shear) of the whole.
struct Window {
  Shape shape;
  Index top = 0;
  Index left = 0;
  Index row_step = 1;
  Index col_step = 1;
  Index shear = 0;

  [[nodiscard]] constexpr Strided onto(const Strided& whole) const {
    return {{shape.rows, shape.cols, whole.shape.count},
            whole.offset(row_step, shear),
            whole.offset(0, col_step),
            whole.batch_stride};
  }

  bool operator==(const Window&) const = default;
};

// The type says at compile time what a shear of 0 or 1 says at run time.
struct Rectangle : Window {
  [[nodiscard]] constexpr Rectangle transposed() const {
    return {{shape.transposed(), left, top, col_step, row_step}};
  }
  // The same rows, across `cols` columns.
  [[nodiscard]] constexpr Rectangle across(Index cols) const {
    return {{{shape.rows, cols}, top, 0, row_step, 1}};
  }
  // The same columns, down `rows` rows.
  [[nodiscard]] constexpr Rectangle down(Index rows) const {
    return transposed().across(rows).transposed();
  }
};

struct Diagonal : Window {};

Rectangle block_window(Shape whole, Index i, Index j, Index rows, Index cols);
Rectangle row_window(Shape whole, Index i);
Rectangle col_window(Shape whole, Index j);
Rectangle element_window(Shape whole, Index i, Index j);
Rectangle element_window(Shape whole, Rank rank, Index i);
Rectangle segment_window(Shape whole, Rank rank, Index i, Index size);
Rectangle reversed_window(Shape whole, Rank rank);
Rectangle upside_down_window(Shape whole);
Diagonal diagonal_window(Shape whole);

}  // namespace lazuli::detail
