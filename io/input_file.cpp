#include <lazuli/io/input_file.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

void refuse_file(const std::filesystem::path& path, const std::string& cause) {
  throw FileError(text(path.string(), ": ", cause));
}

InputFile::InputFile(const std::filesystem::path& path) : path_(path) {
  // This comes first, because opening a pipe would wait.
  std::error_code error;
  bytes_left_ = static_cast<Index>(std::filesystem::file_size(path, error));
  if (error) {
    fail(error == std::errc::not_supported ? "it is not a regular file" : error.message());
  }
  stream_.open(path, std::ios::binary);
  if (!stream_) {
    fail(std::generic_category().message(errno));
  }
}

void InputFile::read(void* into, Index bytes) {
  if (!stream_.read(static_cast<char*>(into), bytes)) {
    fail(stream_.eof() ? "the file ends too soon" : std::generic_category().message(errno));
  }
  bytes_left_ -= bytes;
}

void InputFile::skip(Index bytes) {
  if (bytes > 0 && !stream_.seekg(bytes, std::ios::cur)) {
    fail(std::generic_category().message(errno));
  }
  bytes_left_ -= bytes;
}

Region InputFile::room_for(Shape shape, ElementType type) const {
  try {
    return Region::uninitialised(shape, type, col_major, Device::cpu());
  } catch (const OutOfMemory& error) {
    fail(text("it does not fit in memory: ", error.what()));
  }
}

}  // namespace lazuli::detail
