#include <lazuli/io/csv_heading.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv_cells.hpp>

#include <algorithm>
#include <functional>
#include <optional>
#include <span>

namespace lazuli::detail::csv {
namespace {

struct Line {
  std::string_view content;
  Index number;

  [[nodiscard]] Words cells(char separator) const {
    Words result;
    split(content, separator, result);
    return result;
  }
};

constexpr const char* without_labels =
    "save without them (index=False in pandas, row.names=FALSE in R)";

bool is_number_or_empty(std::string_view cell) { return cell.empty() || is_number(cell); }
bool is_value_or_empty(std::string_view cell) { return cell.empty() || is_value(cell); }

[[noreturn]] void refuse_mixed(const Line& line, char separator, const TextFile& file) {
  const Words cells = line.cells(separator);
  const auto word = std::ranges::find_if_not(cells, is_number_or_empty);
  file.fail_at(line.number,
               text(excerpt(word == cells.end() ? line.content : *word),
                    " is not a number, but its line does not look like a header either; correct "
                    "it, or put \"# \" before the line to skip it"));
}

// "2024 sales" or "Sales, 2024", above rows of another length.
bool is_title(const Line& line, char separator, std::size_t width) {
  const Words cells = line.cells(separator);
  const bool is_prose = line.content.find(' ') != nowhere;
  return std::ranges::none_of(cells, is_value) ||
         (is_prose && cells.size() != width &&
          (!is_value(cells.front()) || cells.front().find(' ') != nowhere));
}

// Whether it starts as 007 does, and no number.
bool is_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

bool is_in_sentence_case(std::string_view line) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return is_capital(line.front()) && std::ranges::count_if(line, is_capital) == 1;
}

// The lines read so far, none of them a row of numbers.
class Preamble {
 public:
  explicit Preamble(const TextFile& file) : file_(file) {}

  void add(const Line& line, const Words& cells, char separator) {
    if (std::ranges::none_of(cells, is_number) && !std::ranges::all_of(cells, is_value_or_empty)) {
      *this = Preamble(file_);
      header_ = line;
    } else if (std::ranges::any_of(cells, is_number) &&
               std::ranges::all_of(cells, is_value_or_empty)) {
      refuse_mixed(mixed_.empty() ? line : mixed_.front(), separator, file_);
    } else if (mixed_.size() < 2) {
      mixed_.push_back(line);
    }
  }

  void add_empty_cells(const Line& line) { emptied_ = emptied_ ? emptied_ : line; }

  // The file is at the first row.
  void check_above(char separator, std::size_t width) const {
    const std::size_t names = header_ ? header_->cells(separator).size() : 0;
    if (!mixed_.empty() &&
        (mixed_.size() > 1 || !is_title(mixed_.front(), separator, width) || names > 1)) {
      refuse_mixed(mixed_.front(), separator, file_);
    }
    // Only under a title is such a line there for the looks.
    if (emptied_ && is_row(emptied_->content, separator) &&
        (header_ ? names == width : mixed_.empty())) {
      refuse_empty_row(file_, emptied_->number);
    }
    if (header_ && names > 1 && separator != ' ') {
      check_header(*header_, separator, width);
    }
  }

  [[nodiscard]] HeaderAmbiguity doubt(char separator, std::size_t width) const {
    if (!header_ && mixed_.empty()) {
      return {};
    }
    const Line& last = header_ && mixed_.empty() ? *header_ : mixed_.front();
    if (separator == ',' && width > 1 && last.content.find(',') == nowhere &&
        (!header_ || header_->content.find(',') == nowhere)) {
      return {HeaderAmbiguity::Kind::names_one_column, last.number};
    }
    if (separator == ' ' && last.cells(separator).size() + 1 == width) {
      return {is_in_sentence_case(last.content) ? HeaderAmbiguity::Kind::is_sentence
                                                : HeaderAmbiguity::Kind::omits_row_labels,
              last.number};
    }
    return {};
  }

  [[noreturn]] void refuse_without_rows(std::optional<char> declared) const {
    if (!mixed_.empty()) {
      refuse_mixed(mixed_.front(), declared.value_or(separator_of(mixed_.front().content)), file_);
    }
    file_.get().fail(header_ ? "the file has no row of numbers" : "the file is empty");
  }

 private:
  void check_header(const Line& header, char separator, std::size_t width) const {
    const TextFile& file = file_;
    const Words names = header.cells(separator);
    const bool may_omit_labels = names.size() + 1 == width && is_padded(file.line());
    const bool is_sentence = !may_omit_labels &&
                             header.content.find(text(separator, ' ')) != nowhere &&
                             std::ranges::count(file.line(), separator) + 1 != std::ssize(names);
    if (names.size() != width && !is_sentence) {
      file.fail(text("the header on line ", header.number, " names ", names.size(),
                     " columns, but this row has ", width, " numbers"));
    }
    if (names.size() == width && names.front().empty()) {
      file.fail_at(header.number,
                   text("the first column has no name, so it may hold row labels; name it to load "
                        "it, or ",
                        without_labels));
    }
  }

  std::reference_wrapper<const TextFile> file_;
  std::optional<Line> header_;
  // Since the header: the first two lines that have text and values, and the first without either.
  std::vector<Line> mixed_;
  std::optional<Line> emptied_;
};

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
                             "put \"# \" before a title, or ", without_labels));
  }
  return true;
}

Heading skip_heading(TextFile& file) {
  std::optional<char> declared;
  Preamble preamble(file);
  while (file.next_line()) {
    const Line line{file.line(), file.line_number()};
    if (line.content.size() == 5 && line.content.starts_with("sep=")) {  // Excel's own
      declared = line.content.back();
      continue;
    }
    if (is_comment(line.content)) {
      continue;
    }
    const char separator = declared.value_or(separator_of(line.content));
    const Words cells = line.cells(separator);
    if (cells.empty()) {
      if (is_row(line.content, '\t')) {
        preamble.add_empty_cells(line);
      }
    } else if (std::ranges::all_of(cells, is_number_or_empty)) {
      preamble.check_above(separator, cells.size());
      return {separator, declared ? HeaderAmbiguity() : preamble.doubt(separator, cells.size())};
    } else {
      preamble.add(line, cells, separator);
    }
  }
  preamble.refuse_without_rows(declared);
}

}  // namespace lazuli::detail::csv
