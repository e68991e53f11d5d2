#include <lazuli/io/csv_heading.hpp>

#include <lazuli/core/text.hpp>
#include <lazuli/io/csv_cells.hpp>

#include <algorithm>
#include <optional>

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

bool is_number_or_empty(std::string_view cell) { return cell.empty() || is_number(cell); }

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
  const bool is_prose = line.content.find(' ') != std::string_view::npos;
  return is_prose && cells.size() != width && !cells.empty() &&
         (!is_value(cells.front()) || cells.front().find(' ') != std::string_view::npos);
}

void check_header(const Line& header, char separator, std::size_t width, const TextFile& file) {
  const Words names = header.cells(separator);
  if (names.size() < 2 || separator == ' ') {
    return;
  }
  const bool is_sentence = header.content.find(text(separator, ' ')) != std::string_view::npos;
  if (names.size() != width && !is_sentence) {
    file.fail(text("the header on line ", header.number, " names ", names.size(),
                   " columns, but this row has ", width, " numbers"));
  }
  if (names.size() == width && names.front().empty()) {
    file.fail_at(header.number,
                 "the first column has no name, so it may hold row labels; name it to load it, or "
                 "save without them (index=False in pandas, row.names=FALSE in R)");
  }
}

}  // namespace

char skip_heading(TextFile& file) {
  std::optional<char> declared;
  std::optional<Line> header;
  std::vector<Line> mixed;  // the first two lines since the header that have text and values
  while (file.next_line()) {
    const Line line{file.line(), file.line_number()};
    if (line.content.size() == 5 && line.content.starts_with("sep=")) {  // Excel's own
      declared = line.content.back();
      continue;
    }
    const char separator = declared.value_or(separator_of(line.content));
    const Words cells = line.cells(separator);
    if (cells.empty() || is_comment(line.content)) {
      continue;
    }
    if (std::ranges::all_of(cells, is_number_or_empty)) {
      if (!mixed.empty() && (mixed.size() > 1 || !is_title(mixed[0], separator, cells.size()) ||
                             (header && header->cells(separator).size() > 1))) {
        refuse_mixed(mixed.front(), separator, file);
      }
      if (header) {
        check_header(*header, separator, cells.size(), file);
      }
      return separator;
    }
    if (std::ranges::none_of(cells, is_value)) {
      header = line;
      mixed.clear();
    } else if (mixed.size() < 2) {
      mixed.push_back(line);
    }
  }
  if (!mixed.empty()) {
    refuse_mixed(mixed.front(), declared.value_or(separator_of(mixed.front().content)), file);
  }
  file.fail(header ? "the file has no row of numbers" : "the file is empty");
}

}  // namespace lazuli::detail::csv
