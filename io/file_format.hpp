#pragma once

#include <lazuli/core/shape.hpp>

#include <filesystem>

namespace lazuli::detail {

enum class FileFormat : std::uint8_t { mtx, npy, csv };

// By its extension. It refuses any other, and a format that cannot hold this rank.
FileFormat format_of(const std::filesystem::path& path, Rank rank);

}  // namespace lazuli::detail
