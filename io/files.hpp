// What the public functions for files and printing call.
#pragma once

#include <lazuli/core/region.hpp>
#include <lazuli/core/sparse/matrix.hpp>

#include <filesystem>
#include <iosfwd>

namespace lazuli::detail {

// Tight and column-major, on the default device. A vector may be saved as a row or as a column.
Region load(const std::filesystem::path& path, ElementType type, Rank rank);
SharedSparse load_sparse(const std::filesystem::path& path, ElementType type);
// The same, on that device.
Region load(const std::filesystem::path& path, ElementType type, Rank rank, Device device);
SharedSparse load_sparse(const std::filesystem::path& path, ElementType type, Device device);

void save_array(const std::filesystem::path& path, const Region& array, Rank rank);

// False, and nothing is written, if the format has no sparse form.
bool save_sparse(const std::filesystem::path& path, const SharedSparse& matrix, ElementType type);

void print(std::ostream& out, const Region& region);

}  // namespace lazuli::detail
