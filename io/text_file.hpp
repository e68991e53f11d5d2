// A text file as lines, however an editor saved it: any line ending, a byte-order mark.
#pragma once

#include <lazuli/io/csv/plain_line.hpp>
#include <lazuli/io/input_file.hpp>
#include <lazuli/io/numerals.hpp>

#include <vector>

namespace lazuli::detail {

using Words = std::vector<std::string_view>;

inline constexpr auto nowhere = std::string_view::npos;

void split_at_blanks(std::string_view line, Words& words);

// A copy reads on from the same line.
class TextFile {
 public:
  explicit TextFile(InputFile& file);

  // False at the end of the file.
  bool next_line();
  // The line goes on to the end of the next.
  void join_next_line();
  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] Index line_number() const { return line_number_; }
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] Index lines_left() const;

  // Fills words() from the line.
  void split_line() { split_at_blanks(line_, words_); }
  [[nodiscard]] const Words& words() const { return words_; }

  template <Element T>
  [[nodiscard]] T number(std::string_view word) const {
    T value{};
    if (const std::errc error = parse_number(word, value); error != std::errc{}) {
      fail(why_not_a_number(word, element_type_of<T>, error));
    }
    return value;
  }

  static std::string why_not_a_number(std::string_view word, ElementType type, std::errc error);

  // These throw a FileError that names the file and a line.
  [[noreturn]] void fail(const std::string& cause) const { fail_at(line_number_, cause); }
  [[noreturn]] void fail_at(Index line, const std::string& cause) const;

 private:
  std::string name_;
  Region content_;
  std::string_view rest_;
  std::string_view line_;
  Words words_;
  Index line_number_ = 0;
};

}  // namespace lazuli::detail
