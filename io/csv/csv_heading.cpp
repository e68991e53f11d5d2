#include <lazuli/io/csv/csv_heading.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv/csv_cells.hpp>

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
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

bool is_number_or_missing(std::string_view cell) { return is_missing(cell) || is_number(cell); }
bool is_value_or_empty(std::string_view cell) { return cell.empty() || is_value(cell); }

// Those that the options ask for and the line has, or all.
Words chosen(const Words& cells, std::span<const Index> columns) {
  Words some;
  for (const Index column : columns) {
    some.push_back(column < std::ssize(cells) ? cells[column] : "");
  }
  return columns.empty() ? cells : some;
}

// "2024 sales" or "Sales, 2024", above rows of another length.
bool is_title(const Line& line, char separator, std::size_t width) {
  const Words cells = line.cells(separator);
  const bool is_prose = line.content.find(' ') != nowhere;
  return std::ranges::none_of(cells, is_value) ||
         (is_prose && cells.size() != width &&
          (!is_value(cells.front()) || cells.front().find(' ') != nowhere));
}

bool is_in_sentence_case(std::string_view line) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  return is_capital(line.front()) && std::ranges::count_if(line, is_capital) == 1;
}

// Over a frame whose columns have no names, pandas writes ,0,1,2. R quotes every name.
bool has_numbers_as_names(const Line& line, const Words& cells) {
  Index next = 0;
  const auto counts = [&](std::string_view cell) { return cell == std::to_string(next++); };
  return cells.size() > 1 && cells.front().empty() &&
         ((line.content.starts_with("\"\"") && line.content.ends_with('"')) ||
          std::ranges::all_of(std::span(cells).subspan(1), counts));
}

// Whether the first cells of the next lines count up as an index does: from 0, or for three lines.
bool has_an_index(TextFile file, char separator) {
  Words cells;
  std::optional<Index> first;
  Index count = 0;
  for (; count < 3 && file.next_line(); ++count) {
    split(file.line(), separator, cells);
    Index label = 0;
    if (cells.empty() || parse_number(cells.front(), label) != std::errc{} || label < 0 ||
        label - count != first.value_or(label)) {
      return false;
    }
    first = label - count;
  }
  return first == 0 || count > 1;
}

// The lines read so far, none of them a row of numbers.
class Preamble {
 public:
  Preamble(const TextFile& file, std::span<const Index> columns) : file_(file), columns_(columns) {}

  [[nodiscard]] char separator_for(const Line& line) const {
    // A tab before a row's only number may follow an empty cell.
    if (line.content.starts_with('\t') && line.content.find_first_of(" ,;") == nowhere) {
      TextFile ahead = file_;
      if (header_separator_ == '\t' || (ahead.next_line() && separator_of(ahead.line()) == '\t')) {
        return '\t';
      }
    }
    // A column that is left out may have any character.
    const bool follows_header =
        !columns_.empty() && name_count(header_separator_) > 1 &&
        std::ssize(line.cells(header_separator_)) == name_count(header_separator_);
    return follows_header ? header_separator_ : separator_of(line.content);
  }

  // pandas and R leave the column of row labels without a name. R may leave out its cell too, and
  // then quotes the names and the labels.
  [[nodiscard]] bool has_label(const Line& line, char separator) const {
    if (!header_ || !mixed_.empty() || !columns_.empty() || names_first_column_) {
      return false;
    }
    const Words& names = names_for(separator);
    Words cells;
    const auto count = static_cast<std::size_t>(split(line.content, separator, cells));
    if (names.size() > 1 && names.front().empty()) {
      return cells.size() <= names.size() && names.size() <= count;
    }
    const auto may_be_a_label = [&](std::string_view cell) {
      return !is_number(cell) || (separator != ' ' && cell.find(',') == nowhere);
    };
    return count == names.size() + 1 && header_->content.starts_with('"') &&
           line.content.starts_with('"') && !line.content.ends_with('"') && !cells.empty() &&
           may_be_a_label(cells.front());
  }

  [[nodiscard]] bool is_first_row(const Line& line, char separator) const {
    const Words cells = line.cells(separator);
    Words wanted = chosen(cells, columns_);
    wanted.erase(wanted.begin(), wanted.begin() + (has_label(line, separator) ? 1 : 0));
    const bool may_be_a_title = !columns_.empty() && name_count(separator) < 2 &&
                                std::ranges::count(wanted, "") == std::ssize(wanted) &&
                                std::ranges::none_of(cells, is_number);
    return std::ranges::all_of(wanted, is_number_or_missing) && !may_be_a_title &&
           (name_count(separator) > 1 || !has_numbers_as_names(line, cells));
  }

  void add(const Line& line, char separator) {
    const Words all = line.cells(separator);
    Words cells = chosen(all, columns_);
    cells = std::ranges::count(cells, "") == std::ssize(cells) ? all : cells;
    const bool is_under_names = name_count(separator) > 1;
    const auto shows_a_row = [](std::string_view cell) {
      return !cell.empty() && is_number_or_missing(cell);
    };
    if ((!is_under_names && has_numbers_as_names(line, all)) ||
        (std::ranges::none_of(cells, is_number) && !std::ranges::all_of(cells, is_value_or_empty) &&
         !(is_under_names && std::ranges::any_of(all, shows_a_row)))) {
      const bool has_corner = is_under_names && names_for(separator).front().empty();
      const bool was_named = is_under_names && (names_first_column_ || !has_corner);
      *this = Preamble(file_, columns_);
      header_ = line;
      header_separator_ = separator;
      names_first_column_ = was_named && all.front().empty();
      has_levels_ = has_corner;
    } else if (std::ranges::any_of(cells, is_number) &&
               std::ranges::all_of(cells, is_value_or_empty)) {
      refuse_mixed(mixed_.empty() ? line : mixed_.front(), separator);
    } else if (mixed_.size() < 2) {
      mixed_.push_back(line);
    }
  }

  void add_empty_cells(const TextFile& at_that_line) {
    if (!emptied_) {
      emptied_ = at_that_line;
    }
  }

  // The file is at the first row. Empty cells at its end count if they have a name or, in another
  // row, a number.
  [[nodiscard]] Index width_of_rows(char separator) const {
    Words cells;
    const Index count = split(file_.get().line(), separator, cells);
    const Index names = name_count(separator);
    const Index wanted = columns_.empty() ? 0 : std::ranges::max(columns_);
    if (wanted >= count) {
      file_.get().fail(text("Csv{.columns} has ", wanted,
                            ", but the columns of this row count from 0 to ", count - 1));
    }
    return count == std::ssize(cells)
               ? count
               : std::max({std::ssize(cells), names <= count ? names : 0, wanted + 1,
                           std::min(survey(file_, separator).widest, count)});
  }

  void check_above(char separator, Index width, Index labels) const {
    const Index names = name_count(separator);
    if (!mixed_.empty() &&
        (mixed_.size() > 1 || names > 1 ||
         !is_title(mixed_.front(), separator, static_cast<std::size_t>(width)))) {
      refuse_mixed(mixed_.front(), separator);
    }
    if (header_ && names > 1 && names != width && separator != ' ' && labels == 0 &&
        columns_.empty() && !is_sentence(*header_, separator, width)) {
      file_.get().fail(text("the header on line ", header_->number, " names ", names,
                            " columns, but this row has ", width,
                            " numbers; to ignore it, use Csv{.skip_rows = ", header_->number, '}'));
    }
  }

  // The file is at the first row.
  void check_corner(char separator, Index labels) const {
    const TextFile& file = file_;
    Words cells;
    split(file.line(), separator, cells);
    const Words& names = names_for(separator);
    if (labels > 0 && names.front().empty() &&
        (has_levels_ || names.at(1).empty() || cells.front().empty())) {
      file.fail(
          "the names or the labels above this line may have several levels; give the lines "
          "to skip and the columns to load in a Csv");
    }
    if (names.size() < 2 && columns_.empty() && cells.front().empty() &&
        std::ranges::none_of(std::span(cells).subspan(1), is_missing) &&
        has_an_index(file, separator)) {
      file.fail(
          "this may be a row whose first number is missing, or the names of columns beside "
          "row labels; list the columns to load in a Csv, and skip this line if it has names");
    }
  }

  // A row of empty cells is one of missing numbers. Only under a title is it there for the looks.
  [[nodiscard]] const TextFile& at_first_row(char separator, Index width) const {
    return emptied_ && is_row(emptied_->line(), separator) &&
                   (header_ ? name_count(separator) == width : mixed_.empty())
               ? *emptied_
               : file_.get();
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
      refuse_mixed(mixed_.front(), declared.value_or(separator_of(mixed_.front().content)));
    }
    file_.get().fail(header_ ? "the file has no row of numbers" : "the file is empty");
  }

 private:
  [[nodiscard]] const Words& names_for(char separator) const {
    const auto [known, is_new] = names_.try_emplace(separator);
    if (is_new && header_) {
      known->second = header_->cells(separator);
    }
    return known->second;
  }
  [[nodiscard]] Index name_count(char separator) const { return std::ssize(names_for(separator)); }

  [[nodiscard]] bool is_sentence(const Line& header, char separator, Index width) const {
    const std::string_view row = file_.get().line();
    const Index names = name_count(separator);
    const bool may_omit_labels = names + 1 == width && is_padded(row);
    return !may_omit_labels && header.content.find(text(separator, ' ')) != nowhere &&
           std::ranges::count(row, separator) + 1 != names;
  }

  [[noreturn]] void refuse_mixed(const Line& line, char separator) const {
    const Words cells = chosen(line.cells(separator), columns_);
    const auto word = std::ranges::find_if_not(cells, is_number_or_missing);
    const Index place = word == cells.end() ? 0 : word - cells.begin();
    file_.get().fail_at(
        line.number,
        text(excerpt(word == cells.end() ? line.content : *word),
             " is not a number, but its line does not look like a header either; to skip the "
             "line, use Csv{.skip_rows = ",
             line.number, "}; ", how_to_leave_out(columns_.empty() ? place : columns_[place])));
  }

  std::reference_wrapper<const TextFile> file_;
  std::span<const Index> columns_;
  std::optional<Line> header_;
  char header_separator_ = ',';
  mutable std::map<char, Words> names_;  // the header's cells, by the separator that parts them
  // What a line of names above the header shows: the header is one of units, or a second level.
  bool names_first_column_ = false;
  bool has_levels_ = false;
  // Since the header: the first two lines that have text and values, and the first without either.
  std::vector<Line> mixed_;
  std::optional<TextFile> emptied_;
};

Heading heading_above(const Line& first_row, char separator, const Preamble& preamble,
                      const Csv& options) {
  const Index labels = preamble.has_label(first_row, separator) ? 1 : 0;
  const Index width = std::max(preamble.width_of_rows(separator), labels + 1);
  preamble.check_above(separator, width, labels);
  preamble.check_corner(separator, labels);
  if (!options.columns.empty()) {
    return {separator, width, options.columns, {}};
  }
  std::vector<Index> columns(width - labels);
  std::iota(columns.begin(), columns.end(), labels);
  return {
      separator, width, columns,
      labels == 0 ? preamble.doubt(separator, static_cast<std::size_t>(width)) : HeaderAmbiguity()};
}

}  // namespace

Heading skip_heading(TextFile& file, const Csv& options) {
  if (options.skip_rows < 0 ||
      std::ranges::any_of(options.columns, [](Index k) { return k < 0; })) {
    file.fail("the numbers in Csv cannot be negative");
  }
  std::optional<char> declared;
  Preamble preamble(file, options.columns);
  while (file.next_line()) {
    if (file.line().size() == 5 && file.line().starts_with("sep=")) {  // Excel's own
      declared = file.line().back();
      continue;
    }
    if (file.line_number() <= options.skip_rows || is_comment(file.line())) {
      continue;
    }
    join_quoted_lines(file);
    const Line line{file.line(), file.line_number()};
    const char separator = declared.value_or(preamble.separator_for(line));
    if (line.cells(separator).empty()) {
      if (is_row(line.content, '\t')) {
        preamble.add_empty_cells(file);
      }
    } else if (preamble.is_first_row(line, separator)) {
      Heading heading = heading_above(line, separator, preamble, options);
      heading.doubt = declared ? HeaderAmbiguity() : heading.doubt;
      file = TextFile(preamble.at_first_row(separator, heading.width));
      return heading;
    } else {
      preamble.add(line, separator);
    }
  }
  if (options.skip_rows >= std::max<Index>(file.line_number(), 1)) {
    file.fail("Csv{.skip_rows} leaves no line to read");
  }
  preamble.refuse_without_rows(declared);
}

}  // namespace lazuli::detail::csv
