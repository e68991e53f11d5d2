// A file that is read from its start, and names itself in errors.
#pragma once

#include <lazuli/core/region.hpp>

#include <filesystem>
#include <istream>
#include <string>

namespace lazuli::detail {

// Throws a FileError.
[[noreturn]] void refuse_file(const std::filesystem::path& path, const std::string& cause);

// It refuses anything but a regular file, since opening a pipe would wait.
Index size_of_file(const std::filesystem::path& path);

class InputFile {
 public:
  // A .gz file is expanded.
  explicit InputFile(const std::filesystem::path& path);
  // A member of an archive.
  InputFile(std::filesystem::path name, std::string content);

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] Index bytes_left() const { return bytes_left_; }
  void read(void* into, Index bytes);
  void skip(Index bytes);

  // Uninitialised, on the host, for what the file holds.
  [[nodiscard]] Region room_for(Shape shape, ElementType type) const;

  [[noreturn]] void fail(const std::string& cause) const { refuse_file(path_, cause); }

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::istream> stream_;
  Index bytes_left_ = 0;
};

}  // namespace lazuli::detail
