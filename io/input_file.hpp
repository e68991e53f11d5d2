// A file that is read from its start, and names itself in errors.
#pragma once

#include <lazuli/core/region.hpp>

#include <filesystem>
#include <fstream>
#include <string>

namespace lazuli::detail {

// Throws a FileError.
[[noreturn]] void refuse_file(const std::filesystem::path& path, const std::string& cause);

class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index bytes_left() const { return bytes_left_; }
  void read(void* into, Index bytes);
  void skip(Index bytes);

  // Uninitialised, on the host, for what the file holds.
  [[nodiscard]] Region room_for(Shape shape, ElementType type) const;

  [[noreturn]] void fail(const std::string& cause) const { refuse_file(path_, cause); }

 private:
  std::filesystem::path path_;
  std::ifstream stream_;
  Index bytes_left_ = 0;
};

}  // namespace lazuli::detail
