#include <lazuli/io/csv/csv_cells.hpp>

#include <lazuli/core/text.hpp>

#include <algorithm>

namespace lazuli::detail::csv {
namespace {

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

constexpr std::string_view around_quotes = ",;\t |\"\r\n";

// Calls visit(place) for each character that no quotes enclose, and for each opening quote. A mark
// inside a cell, as in 5'6", opens nothing. Returns whether the line ends in quotes.
bool for_each_unquoted(std::string_view line, const auto& visit) {
  bool is_in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_in_quotes) {
      visit(at);
    }
    if (line[at] == '"') {
      is_in_quotes = !is_in_quotes && (at == 0 || around_quotes.find(line[at - 1]) != nowhere);
    }
  }
  return is_in_quotes;
}

}  // namespace

char separator_of(std::string_view line) {
  const std::string_view inner = trimmed(line);
  std::string bare;
  for_each_unquoted(inner, [&](std::size_t at) { bare += inner[at]; });
  const auto has = [&](std::string_view part) { return bare.find(part) != nowhere; };
  if (has(";")) {
    return ';';
  }
  if (has("\t") && !has(",\t") && !has("\t,")) {
    return '\t';
  }
  if (has(",") || has(" ")) {
    return has(",") ? ',' : ' ';
  }
  return line.ends_with('\t') ? '\t' : ',';
}

Index split(std::string_view line, char separator, Words& cells) {
  cells.clear();
  std::size_t start = 0;
  for_each_unquoted(line, [&](std::size_t at) {
    if (separator == ' ' ? is_blank(line[at]) : line[at] == separator) {
      cells.push_back(line.substr(start, at - start));
      start = at + 1;
    }
  });
  cells.push_back(line.substr(start));
  if (separator == ' ') {
    std::erase(cells, "");
  }
  // Asking once for the line is far quicker than for each cell.
  if (line.find('"') != nowhere || line.find(' ') != nowhere || line.find('\t') != nowhere) {
    std::ranges::transform(cells, cells.begin(), unquoted);
  }
  const Index count = std::ssize(cells);
  while (!cells.empty() && cells.back().empty()) {
    cells.pop_back();
  }
  return count;
}

// A stray quote joins nothing, unless the next one could end a cell.
void join_quoted_lines(TextFile& file) {
  constexpr int most_pieces = 64;
  for (int piece = 0; piece < most_pieces && file.line().find('"') != nowhere &&
                      for_each_unquoted(
                          file.line(), [](std::size_t /*at*/) {});
       ++piece) {
    const std::string_view rest = file.rest();
    const std::size_t end = rest.find('"');
    if (end == nowhere || (end + 1 < rest.size() && around_quotes.find(rest[end + 1]) == nowhere)) {
      return;
    }
    while (rest.size() - file.rest().size() <= end) {
      file.join_next_line();
    }
  }
}

bool is_row(std::string_view line, char separator) {
  return line.find_first_not_of(separator == '\t' ? " " : " \t") != nowhere;
}

Survey survey(TextFile file, char separator) {
  Survey found;
  Words cells;
  while (file.next_line()) {
    if (!is_comment(file.line())) {
      join_quoted_lines(file);
      split(file.line(), separator, cells);
      found.widest = std::max(found.widest, std::ssize(cells));
      found.last_row = cells.empty() ? found.last_row : file.line_number();
    }
  }
  return found;
}

// Without the space it may be a spreadsheet's #N/A.
bool is_comment(std::string_view line) { return line == "#" || line.starts_with("# "); }

bool is_number(std::string_view cell) {
  std::string pointed(cell);
  std::ranges::replace(pointed, ',', '.');
  Number number;
  return parse_number(pointed, number) != std::errc::invalid_argument;
}

bool is_padded(std::string_view text) {
  return text.size() > 1 && text[0] == '0' && text[1] >= '0' && text[1] <= '9';
}

// The case counts, since Na may head a column.
bool is_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 10> marks{"",     "NA",   "N/A",  "n/a",  "#N/A",
                                                   "<NA>", "null", "NULL", "None", "?"};
  return std::ranges::find(marks, cell) != marks.end();
}

std::string how_to_leave_out(Index column) {
  return text("to leave out column ", column + 1,
              ", list the others in Csv{.columns = {...}}, where it counts as ", column);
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
  const std::size_t first = cell.find_first_not_of("+-.,(<>='\"$€£¥\u00A0 ");
  return first != nowhere && cell[first] >= '0' && cell[first] <= '9';
}

}  // namespace lazuli::detail::csv
