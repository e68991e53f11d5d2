#pragma once

#include <lazuli/core/sparse_matrix.hpp>

#include <filesystem>

namespace lazuli::detail {

// Tight and column-major, on the default device. A vector may be saved as a row or as a column.
Region load(const std::filesystem::path& path, ElementType type, Rank rank);
SharedSparse load_sparse(const std::filesystem::path& path, ElementType type);

}  // namespace lazuli::detail
