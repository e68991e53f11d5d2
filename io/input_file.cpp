#include <lazuli/io/input_file.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>
#include <lazuli/io/compression.hpp>

#include <fstream>
#include <sstream>

namespace lazuli::detail {

void refuse_file(const std::filesystem::path& path, const std::string& cause) {
  throw FileError(text(path.string(), ": ", cause));
}

Index size_of_file(const std::filesystem::path& path) {
  std::error_code error;
  const auto bytes = static_cast<Index>(std::filesystem::file_size(path, error));
  if (error) {
    refuse_file(path,
                error == std::errc::not_supported ? "it is not a regular file" : error.message());
  }
  return bytes;
}

InputFile::InputFile(const std::filesystem::path& path)
    : path_(path), bytes_left_(size_of_file(path)) {
  stream_ = std::make_unique<std::ifstream>(path, std::ios::binary);
  if (!*stream_) {
    fail(std::generic_category().message(errno));
  }
  // A browser may have expanded the file and kept its name.
  if (is_gzipped(path) && stream_->peek() == '\x1f') {
    *this = InputFile(path, gunzipped(path));
  }
}

InputFile::InputFile(std::filesystem::path name, std::string content)
    : path_(std::move(name)), bytes_left_(std::ssize(content)) {
  stream_ = std::make_unique<std::istringstream>(std::move(content));
}

void InputFile::read(void* into, Index bytes) {
  if (!stream_->read(static_cast<char*>(into), bytes)) {
    fail(stream_->eof() ? "the file ends too soon" : std::generic_category().message(errno));
  }
  bytes_left_ -= bytes;
}

void InputFile::skip(Index bytes) {
  if (bytes > 0 && !stream_->seekg(bytes, std::ios::cur)) {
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
