#pragma once

#include <lazuli/core/sparse_matrix.hpp>
#include <lazuli/io/text_file.hpp>

namespace lazuli::detail {

// The whole matrix, dense and column-major, on the host. Repeated coordinates are summed.
Region read_matrix_market(TextFile& file, ElementType type);
// The same matrix, in memory that is linear in its entries. A dense file's zeros are left out.
SharedSparse read_sparse_matrix_market(TextFile& file, ElementType type, Device device);

}  // namespace lazuli::detail
