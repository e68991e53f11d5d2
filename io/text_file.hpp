// A text file as lines of words, however an editor saved it: any line ending, a byte-order mark,
// tabs, blank lines.
#pragma once

#include <lazuli/core/shape.hpp>

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace lazuli::detail {

class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;
  ~TextFile() = default;

  // Moves to the next line that is not blank. False at the end of the file.
  bool next_line();
  [[nodiscard]] const std::vector<std::string_view>& words() const { return words_; }
  [[nodiscard]] Index bytes_left() const { return static_cast<Index>(rest_.size()); }

  // For Index, float and double. The whole word has to be the number.
  template <class N>
  [[nodiscard]] N number(std::string_view word) const;

  // Throws a FileError that names the file and the current line.
  [[noreturn]] void fail(const std::string& cause) const;

 private:
  std::string name_;
  std::string content_;
  std::string_view rest_;
  std::vector<std::string_view> words_;
  Index line_ = 0;
};

// A word of a file, safe and short enough to put in a message.
std::string excerpt(std::string_view word);

}  // namespace lazuli::detail
