// One line of a CSV file as cells.
#pragma once

#include <lazuli/io/text_file.hpp>

namespace lazuli::detail::csv {

// A semicolon, a tab, a comma, or a space for runs of blanks.
char separator_of(std::string_view line);

// Without their quotes and padding, and without the empty ones at the end of the line.
void split(std::string_view line, char separator, Words& cells);

// Whether a line with nothing in its cells is more than a blank one.
bool is_row(std::string_view line, char separator);

[[noreturn]] void refuse_empty_cell(const TextFile& file, Index cell);
[[noreturn]] void refuse_empty_row(const TextFile& file, Index line);

bool is_comment(std::string_view line);

// With either decimal mark, and of any size.
bool is_number(std::string_view cell);

// A number, a mistyped one, or a mark for a missing one. Such a cell is no column's name.
bool is_value(std::string_view cell);

}  // namespace lazuli::detail::csv
