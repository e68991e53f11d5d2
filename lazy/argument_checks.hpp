// The checks of arguments that give no result its extent. Each throws on the line that is at fault.
#pragma once

#include <lazuli/codegen/front/formula.hpp>

namespace lazuli::detail {

void check_half_spectrum(Shape bins, Shape real);
void check_solvable(Shape matrix, Shape right);
void check_same_rows(std::string_view name, Shape matrix, Shape right);
void check_tridiagonal(Index below, Index main, Index above);
double checked_rcond(std::string_view name, double rcond);
void check_leading_dimension(const Strided& strided, Layout layout);
// For swap(v, w) of two views, called from the function with this name.
void check_exchange(Shape a, Shape b, std::string_view caller);
// For a matrix that is written out row by row.
void check_row_length(Index row, Index length, Index first_length);

}  // namespace lazuli::detail
