// A sparse matrix as scipy.sparse.save_npz lays it out: an array for each of its attributes. Their
// names may all begin with a prefix.
#pragma once

#include <lazuli/core/sparse/matrix.hpp>
#include <lazuli/io/numpy/zip.hpp>

namespace lazuli::detail::scipy {

bool has_sparse(const ZipReader& archive, const std::string& prefix);

// On the host, from any of the formats that SciPy saves. Repeated entries are summed.
SharedSparse read_sparse(const ZipReader& archive, const std::string& prefix, ElementType type);

// As CSR. The members point into the matrix, which is on the host.
std::vector<ZipMember> members_of(const SparseMatrix& matrix, const std::string& prefix);

}  // namespace lazuli::detail::scipy
