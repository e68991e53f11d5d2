#include <lazuli/io/csv/csv_ambiguity.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv/csv_cells.hpp>

#include <algorithm>
#include <span>

namespace lazuli::detail::csv {
namespace {

// As 1,5 or 1,234,567 is.
bool is_one_number(std::string_view line, const Words& cells) {
  const auto later = std::span(cells).subspan(1);
  line.remove_prefix(line.starts_with('-') || line.starts_with('+') ? 1 : 0);
  return line.substr(0, line.find_last_not_of(" \t") + 1).find_first_not_of("0123456789,") ==
             nowhere &&
         (later.size() == 1 ||
          std::ranges::all_of(later, [](std::string_view cell) { return cell.size() == 3; }));
}

}  // namespace

void HeaderAmbiguity::weigh(std::string_view line, const Words& cells) {
  if (kind_ == Kind::none || kind_ == Kind::names_one_column) {
    kind_ = kind_ == Kind::names_one_column && is_one_number(line, cells) ? kind_ : Kind::none;
    return;
  }
  const std::string_view first = cells.front();
  line.remove_prefix(line.find_first_not_of(" \t"));
  const bool is_quoted = line.starts_with('"') && !line.ends_with('"');
  const bool is_whole = first.find_first_not_of("0123456789") == nowhere;
  has_marked_label_ = has_marked_label_ || is_quoted || is_padded(first);
  has_repeat_ = !labels_.emplace(first).second || has_repeat_;
  kind_ = (is_quoted || is_whole) && (has_marked_label_ || !has_repeat_) ? kind_ : Kind::none;
  counts_from_one_ = counts_from_one_ && first == std::to_string(labels_.size());
}

bool HeaderAmbiguity::finds_row_labels(const TextFile& file) const {
  if (kind_ == Kind::names_one_column) {
    file.fail_at(line_,
                 "this may be a title over several columns, or the name of one whose commas part "
                 "decimals or thousands; put \"# \" before a title, or write decimal points and no "
                 "thousands separators");
  }
  if (kind_ == Kind::none ||
      (kind_ == Kind::is_sentence && !counts_from_one_ && !has_marked_label_)) {
    return false;
  }
  if (!has_marked_label_ || has_repeat_ || kind_ == Kind::is_sentence) {
    file.fail_at(line_, text("this names all but one column, and the first may hold row labels; ",
                             "skip a title with Csv{.skip_rows = ", line_,
                             "}, or leave out the labels with Csv{.columns = {...}}"));
  }
  return true;
}

}  // namespace lazuli::detail::csv
