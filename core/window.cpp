#include <lazuli/core/window.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// Written without a sum, which could overflow.
bool fits(Index first, Index size, Index limit) {
  return first >= 0 && size >= 0 && first <= limit && size <= limit - first;
}

Rectangle checked(const char* operation, Shape whole, Index i, Index j, Shape part) {
  known(operation, whole);
  if (!fits(i, part.rows, whole.rows) || !fits(j, part.cols, whole.cols)) {
    throw ShapeError(
        text('[', operation, "] ", part, " at (", i, ", ", j, ") does not fit inside ", whole));
  }
  return {{part, i, j}};
}

Rectangle checked_segment(const char* operation, Shape whole, Rank rank, Index i, Index size) {
  const bool is_row = rank == Rank::row;
  return checked(operation, whole, is_row ? 0 : i, is_row ? i : 0, vector_shape(rank, size));
}

}  // namespace

Rectangle block_window(Shape whole, Index i, Index j, Index rows, Index cols) {
  return checked("block", whole, i, j, {rows, cols});
}

Rectangle row_window(Shape whole, Index i) { return checked("row", whole, i, 0, {1, whole.cols}); }

Rectangle col_window(Shape whole, Index j) { return checked("col", whole, 0, j, {whole.rows, 1}); }

Rectangle element_window(Shape whole, Index i, Index j) {
  return checked("index", whole, i, j, {1, 1});
}

Rectangle element_window(Shape whole, Rank rank, Index i) {
  return checked_segment("index", whole, rank, i, 1);
}

Rectangle segment_window(Shape whole, Rank rank, Index i, Index size) {
  return checked_segment("segment", whole, rank, i, size);
}

Rectangle upside_down_window(Shape whole) {
  return {{{whole.rows, whole.cols}, whole.rows - 1, 0, -1}};
}

Rectangle reversed_window(Shape whole, Rank rank) {
  const Rectangle column = upside_down_window({whole.size(), 1});
  return rank == Rank::row ? column.transposed() : column;
}

Diagonal diagonal_window(Shape whole) {
  known("diag", whole);
  return {{.shape = {std::min(whole.rows, whole.cols), 1}, .shear = 1}};
}

}  // namespace lazuli::detail
