// Makes sparse matrices on their device. Each function waits, to learn how many entries there are.
#pragma once

#include <lazuli/codegen/front/formula.hpp>
#include <lazuli/core/sparse/split.hpp>

namespace lazuli::detail {

SharedSparse from_triplets(const Triplets& on_host, Device device);
// The indices are columns of Index.
SharedSparse from_triplets(Shape shape, const Region& rows, const Region& cols,
                           const Region& values);

// Over the user's arrays. Throws a ShapeError that names the first fault in them.
SharedSparse borrow_csr(Shape shape, const int* starts, const int* cols, const void* values,
                        ElementType type);

// These take matrices of one type, and leave out the entries that are exactly zero.
SharedSparse assemble_sum(const SparseMatrix& a, double beta, const SparseMatrix& b);
SharedSparse assemble_product(const SparseMatrix& a, const SparseMatrix& b);
SharedSparse assemble_kron(const SparseMatrix& a, const SparseMatrix& b);

SharedSparse transpose_of(const SparseMatrix& a);

// A formula is assembled whole on every rank. This splits the result if any of its matrices was.
SharedSparse placed_like(const Formula& formula, const SharedSparse& result);

// The pattern of a matrix or, under col_major, of its transpose.
struct Positions {
  SharedSparse matrix;
  Layout order = row_major;
};

// A formula of that shape is zero at all others.
Positions nonzero_positions(const Formula& formula, Shape shape, Device device);
// The matrix with these values there, without those that are exactly zero.
SharedSparse with_values(const Positions& positions, const Region& values);

}  // namespace lazuli::detail
