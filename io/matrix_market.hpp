#pragma once

#include <lazuli/core/sparse_matrix.hpp>
#include <lazuli/io/input_file.hpp>
#include <lazuli/io/output_file.hpp>

namespace lazuli::detail {

// The whole matrix, dense, on the host and of the spelt type. Repeated coordinates are summed.
Region read_matrix_market(InputFile& input, ElementType type);
// The same matrix, in memory that is linear in its entries. A dense file's zeros are left out.
SharedSparse read_sparse_matrix_market(InputFile& input, ElementType type, Device device);

// These take a matrix on the host. The first is tight, column-major and of a spelt type.
void write_matrix_market(const Region& matrix, OutputFile& file);
void write_matrix_market(const SparseMatrix& matrix, ElementType type, OutputFile& file);

}  // namespace lazuli::detail
