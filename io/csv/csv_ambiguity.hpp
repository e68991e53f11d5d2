// The rows of a CSV file settle what the line above them leaves open.
#pragma once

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

}  // namespace lazuli::detail::csv
