// Checks triplets, and compresses them on the host.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>

namespace lazuli::detail {

// These throw a ShapeError.
void check_sparse_size(Shape shape, Index entries);
void check_triplet_counts(Index rows, Index cols, Index values);
void check_triplet(Index k, Index row, Index col, Shape shape);

// Repeats are summed in the order given.
CsrArrays compressed(const Triplets& given);
Sparsity sparsity_on_host(const CsrArrays& matrix);

}  // namespace lazuli::detail
