// The shape and device of each operation's result. These throw where operands do not fit, so a
// mistake is reported on the line that makes it.
#pragma once

#include <lazuli/codegen/kernels/element_functions.hpp>
#include <lazuli/core/region.hpp>

namespace lazuli::detail {

Extent scalar_extent(const Region& scalar);
Extent transposed_extent(const Extent& a);
Extent elementwise_extent(Function function, const Extent& a, Rank a_rank, const Extent& b,
                          Rank b_rank);
Extent product_extent(const Extent& a, const Extent& b);
Extent spmat_extent(const Extent& packed);
Extent pack_extent(const Extent& square);
Extent reshaped_extent(const Extent& a, Shape shape);

// For a matrix that is written out row by row.
void check_row_length(Index row, Index length, Index first_length);

}  // namespace lazuli::detail
