// What stands above the numbers of a CSV file: comments, titles and a header.
#pragma once

#include <lazuli/io/files.hpp>
#include <lazuli/io/text_file.hpp>

#include <string>
#include <unordered_set>

namespace lazuli::detail::csv {

// What a heading that passes for a title may be instead. Any row can rule it out.
class HeaderAmbiguity {
 public:
  // A line in sentence case, such as "My counts", is a title unless the rows show otherwise.
  enum class Kind : std::uint8_t { none, names_one_column, omits_row_labels, is_sentence };

  HeaderAmbiguity() = default;
  HeaderAmbiguity(Kind kind, Index line) : kind_(kind), line_(line) {}

  [[nodiscard]] bool is_ruled_out() const { return kind_ == Kind::none; }

  void weigh(std::string_view line, const Words& cells);
  // After the last row. It throws if the doubt remains.
  [[nodiscard]] bool finds_row_labels(const TextFile& file) const;

 private:
  Kind kind_ = Kind::none;
  Index line_ = 0;
  std::unordered_set<std::string> labels_;  // the first cells so far
  bool has_repeat_ = false;
  bool has_marked_label_ = false;  // one is quoted or padded with zeros, as no number is
  bool counts_from_one_ = true;
};

struct Heading {
  char separator;
  Index width;                 // of the rows
  std::vector<Index> columns;  // those that have the numbers
  HeaderAmbiguity doubt;
};

// Moves to the first row of numbers. It refuses to skip a line that may be a damaged row.
Heading skip_heading(TextFile& file, const Csv& options);

}  // namespace lazuli::detail::csv
