// What stands above the numbers of a CSV file: comments, titles and a header.
#pragma once

#include <lazuli/io/text_file.hpp>

namespace lazuli::detail::csv {

// What a heading that passes for a title may be instead. Any row can rule it out.
class Doubt {
 public:
  enum class Kind : std::uint8_t { none, names_one_column, omits_row_labels };

  Doubt() = default;
  Doubt(Kind kind, Index line) : kind_(kind), line_(line) {}

  [[nodiscard]] bool is_ruled_out() const { return kind_ == Kind::none; }

  // Rows count from 1.
  void weigh(std::string_view line, const Words& cells, Index row);
  void check_ruled_out(const TextFile& file) const;

 private:
  Kind kind_ = Kind::none;
  Index line_ = 0;
};

struct Heading {
  char separator;
  Doubt doubt;
};

// Moves to the first row of numbers. It refuses to skip a line that may be a damaged row.
Heading skip_heading(TextFile& file);

}  // namespace lazuli::detail::csv
