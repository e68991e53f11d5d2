#pragma once

#include <lazuli/core/region.hpp>

#include <filesystem>

namespace lazuli::detail {

// Tight and column-major, on the default device. A vector may be saved as a row or as a column.
Region load(const std::filesystem::path& path, ElementType type, Rank rank);

}  // namespace lazuli::detail
