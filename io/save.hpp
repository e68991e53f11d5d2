#pragma once

#include <lazuli/core/sparse_matrix.hpp>

#include <filesystem>

namespace lazuli::detail {

void save_array(const std::filesystem::path& path, const Region& array, Rank rank);

// False, and nothing is written, if the format has no sparse form.
bool save_sparse(const std::filesystem::path& path, const SparseMatrix& matrix, ElementType type);

}  // namespace lazuli::detail
