#include <lazuli/lazy/argument_checks.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/lazy/extents.hpp>

#include <cmath>

namespace lazuli::detail {

void check_half_spectrum(Shape bins, Shape real) {
  const Shape half =
      Signals{{real.rows, real.cols, bins.count}, Axes::cols}.given_by(Transform::from_real);
  if (bins != half) {
    throw ShapeError(text("[irdft2] ", bins, " is not the spectrum of a real ", real,
                          " matrix, which is ", half));
  }
}

void check_solvable(Shape matrix, Shape right) {
  if (known("solve", matrix).rows < matrix.cols) {
    throw ShapeError(text("[solve] ", matrix, " is wide, so ", right,
                          " has no unique solution: the matrix must be square or tall, ",
                          "or else lstsq gives the solution of least norm"));
  }
  check_same_rows("solve", matrix, right);
}

void check_same_rows(std::string_view name, Shape matrix, Shape right) {
  if (!sizes_agree(matrix.rows, right.rows)) {
    throw ShapeError(text('[', name, "] ", matrix, " and ", right, ": the numbers of rows differ"));
  }
}

void check_tridiagonal(Index below, Index main, Index above) {
  if (const Index beside = std::max<Index>(main - 1, 0); below != beside || above != beside) {
    throw ShapeError(text("[tridiag] the main diagonal has ", main,
                          " elements, so the other two need ", beside, " each, not ", below,
                          " and ", above));
  }
}

double checked_rcond(std::string_view name, double rcond) {
  if (std::isnan(rcond) || rcond < 0) {
    throw Error(text('[', name, "] rcond is ", rcond,
                     ", and has to be 0 or more; leave it out for the default"));
  }
  return rcond;
}

void check_leading_dimension(const Strided& strided, Layout layout) {
  const Strided lines = layout == row_major ? strided.transposed() : strided;
  if (lines.row_stride != 1 && lines.shape.rows > 1 && !lines.shape.empty()) {
    throw ShapeError(text("[ld] a view with the strides ", strided.row_stride, " and ",
                          strided.col_stride, " has no leading dimension: copy it first"));
  }
}

void check_exchange(Shape a, Shape b, std::string_view caller) {
  if (caller.starts_with("iter_swap") || caller == "swap" || caller == "_M_swap") {
    throw Error(
        "[swap] an algorithm or a container that reorders views would overwrite the array behind "
        "them: reorder "
        "their positions instead");
  }
  if (a != b) {
    throw ShapeError(text("[swap] ", a, " and ", b, ": a view cannot change its shape"));
  }
}

void check_row_length(Index row, Index length, Index first_length) {
  if (length != first_length) {
    throw ShapeError(
        text("[Matrix] row ", row, " has ", length, " elements, and row 0 has ", first_length));
  }
}

}  // namespace lazuli::detail
