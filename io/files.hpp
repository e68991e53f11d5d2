// What the public functions for files and printing call.
#pragma once

#include <lazuli/core/region.hpp>
#include <lazuli/core/sparse/matrix.hpp>

#include <filesystem>
#include <iosfwd>
#include <optional>
#include <variant>

namespace lazuli {

// What load cannot tell from a table of text.
struct Csv {
  Index skip_rows = 0;              // lines at the top, which are not read at all
  std::vector<Index> columns = {};  // those to load, counted from 0; none means all
};

}  // namespace lazuli

namespace lazuli::detail {

// What named() makes.
struct Named {
  struct Array {
    Region region;
    Rank rank;
    std::shared_ptr<const void> owner = nullptr;  // of a formula's result
  };

  std::string name;
  std::variant<Array, SharedSparse> value;
};

struct FileSource {
  std::filesystem::path path;
  std::optional<std::string> name = {};
  std::optional<Csv> options = {};
};

// Tight and column-major, on the default device. A vector may be saved as a row or as a column.
Region load(const FileSource& source, ElementType type, Rank rank);
SharedSparse load_sparse(const FileSource& source, ElementType type);
// The same, on that device.
Region load(const FileSource& source, ElementType type, Rank rank, Device device);
SharedSparse load_sparse(const FileSource& source, ElementType type, Device device);

void save_archive(const std::filesystem::path& path, std::span<const Named> values);
void save_array(const std::filesystem::path& path, const Region& array, Rank rank);

// False, and nothing is written, if the format has no sparse form.
bool save_sparse(const std::filesystem::path& path, const SharedSparse& matrix, ElementType type);

void print(std::ostream& out, const Region& region);

}  // namespace lazuli::detail
