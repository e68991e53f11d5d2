// Chooses what the rows of a matrix are divided by before LU, on either device.
//
// Partial pivoting compares the elements of a column, so the scales of columns cannot mislead it.
// Those of rows can: it takes a pivot that is tiny for its own row, and that row swamps the others.
// Dividing each row by its size mends that. But where rows only look uneven because some have a
// zero in a huge column, dividing them would do the same harm. The product of the rows' sizes and
// that of the columns' both bound the determinant, and the tighter one tells which are uneven.
#pragma once

#include <lazuli/codegen/element/functions.cuh>
#include <lazuli/codegen/steps/shared/pivots.cuh>

namespace lazuli::detail::device {

// Rows stay as they are while their sizes are within so many powers of two of their mean.
inline constexpr int even_rows_reach = 3;

// The size of a row or a column: its largest element.
template <class Line>
LAZULI_SHARED auto size_of_line(Index n, const Line& element) {
  decltype(rough_size(element(0))) largest = 0;
  LAZULI_UNROLL
  for (Index k = 0; k < n; ++k) {
    largest = fmax(largest, rough_size(element(k)));
  }
  return largest;
}

// Replaces the sizes of the rows by powers of two, and returns whether any is not 1.
template <class R, class ColumnSize, class Team>
LAZULI_SHARED bool choose_row_scales(Index n, R* rows, const ColumnSize& column_size, Team team) {
  const auto exponent = [](R size) { return static_cast<R>(binary_exponent(size)); };
  const R of_rows = team.template sum<R>(n, [&](Index i) { return exponent(rows[i]); });
  bool stands_out = false;
  LAZULI_UNROLL
  for (Index i = team.rank(); i < n; i += team.size()) {
    stands_out |= fabs(exponent(rows[i]) - of_rows / static_cast<R>(n)) > even_rows_reach;
  }
  const bool are_scaled = team.any(stands_out) && of_rows <= team.template sum<R>(n, [&](Index j) {
    return exponent(column_size(j));
  });
  LAZULI_UNROLL
  for (Index i = team.rank(); i < n; i += team.size()) {
    rows[i] = are_scaled ? binade(rows[i]) : 1;
  }
  team.wait();
  return are_scaled;
}

// An element of L or U as it would be had the rows not been scaled. Its row and the pivot row of
// its column were divided by these.
template <class T, class R>
LAZULI_SHARED T unscaled_factor(T element, bool is_in_l, R of_row, R of_pivot_row) {
  return is_in_l ? element * of_row * (1 / of_pivot_row) : element * of_row;
}

}  // namespace lazuli::detail::device
