// Compressed data is expanded into memory, as far as a limit that a small file cannot get round.
#pragma once

#include <lazuli/core/shape.hpp>

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's name

namespace lazuli::detail {

bool is_gzipped(const std::filesystem::path& path);

using GzipHandle = std::unique_ptr<gzFile_s, int (*)(gzFile_s*)>;

// Throws a FileError if so many bytes are too many to come from so few.
void check_expansion(const std::filesystem::path& path, Index expanded, Index compressed);

// All that read_some(room, bytes so far) gives, until it returns 0.
std::string read_to_the_end(const std::filesystem::path& path,
                            const std::function<Index(std::span<char>, Index)>& read_some);

std::string gunzipped(const std::filesystem::path& path);

// It has its own descriptor for that file. Null if it cannot be opened.
GzipHandle gzip_into(int descriptor);

}  // namespace lazuli::detail
