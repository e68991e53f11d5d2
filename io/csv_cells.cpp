#include <lazuli/io/csv_cells.hpp>

#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail::csv {
namespace {

constexpr const char* is_empty = " is empty; write nan for a missing number";

std::string_view trimmed(std::string_view cell) {
  while (!cell.empty() && is_blank(cell.back())) {
    cell.remove_suffix(1);
  }
  while (!cell.empty() && is_blank(cell.front())) {
    cell.remove_prefix(1);
  }
  return cell;
}

std::string_view unquoted(std::string_view cell) {
  cell = trimmed(cell);
  const bool is_quoted = cell.size() >= 2 && cell.front() == '"' && cell.back() == '"';
  return is_quoted ? trimmed(cell.substr(1, cell.size() - 2)) : cell;
}

}  // namespace

char separator_of(std::string_view line) {
  line = trimmed(line);
  const auto has = [&](std::string_view part) { return line.find(part) != nowhere; };
  if (has(";")) {
    return ';';
  }
  if (has("\t") && !has(",\t") && !has("\t,")) {
    return '\t';
  }
  return has(",") || !has(" ") ? ',' : ' ';
}

void split(std::string_view line, char separator, Words& cells) {
  if (separator == ' ') {
    split_at_blanks(line, cells);
    std::ranges::transform(cells, cells.begin(), unquoted);
    return;
  }
  cells.clear();
  const auto* start = line.begin();
  bool is_in_quotes = false;
  for (const auto* at = start; at != line.end(); ++at) {
    is_in_quotes = is_in_quotes != (*at == '"');
    if (*at == separator && !is_in_quotes) {
      cells.emplace_back(start, at);
      start = at + 1;
    }
  }
  cells.emplace_back(start, line.end());
  // Asking once for the line is far quicker than for each cell.
  if (line.find('"') != nowhere || line.find(' ') != nowhere || line.find('\t') != nowhere) {
    std::ranges::transform(cells, cells.begin(), unquoted);
  }
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
}

bool is_row(std::string_view line, char separator) {
  return line.find_first_not_of(separator == '\t' ? " " : " \t") != nowhere;
}

void refuse_empty_cell(const TextFile& file, Index cell) {
  file.fail(text("cell ", cell, is_empty));
}

void refuse_empty_row(const TextFile& file, Index line) {
  file.fail_at(line, text("every cell", is_empty, ", or delete the line"));
}

// Without the space it may be a spreadsheet's #N/A.
bool is_comment(std::string_view line) { return line == "#" || line.starts_with("# "); }

bool is_number(std::string_view cell) {
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  Number number;
  return parse_number(pointed, number) != std::errc::invalid_argument;
}

bool is_value(std::string_view cell) {
  constexpr std::array missing{"NA",   "N/A",  "n.a.", "<NA>",    "#N/A", "#NV", "\\N",
                               "null", "None", "NaT",  "missing", "nil",  "∞",   "-∞"};
  const bool is_error = cell.starts_with("##") ||
                        (cell.starts_with('#') && (cell.ends_with('!') || cell.ends_with('?')));
  const bool is_dash = !cell.empty() && cell.find_first_not_of("-?.*") == nowhere;
  if (is_number(cell) || is_error || is_dash ||
      std::ranges::any_of(missing, [&](const char* mark) { return is_keyword(cell, mark); })) {
    return true;
  }
  const std::size_t first = cell.find_first_not_of("+-.,(<>='\"$€£¥−\u00A0 ");
  return first != nowhere && cell[first] >= '0' && cell[first] <= '9';
}

}  // namespace lazuli::detail::csv
