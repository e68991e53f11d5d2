// One line of a CSV file as cells.
#pragma once

#include <lazuli/io/text_file.hpp>

namespace lazuli::detail::csv {

// A semicolon, a tab, a comma, or a space for runs of blanks.
char separator_of(std::string_view line);

// Without their quotes and padding, and without the empty ones at the end of the line. Returns how
// many there are with those.
Index split(std::string_view line, char separator, Words& cells);

// A quoted cell may have line breaks. This takes in the lines up to its end.
void join_quoted_lines(TextFile& file);

// Whether a line with nothing in its cells is more than a blank one.
bool is_row(std::string_view line, char separator);

// What the lines after this one have.
struct Survey {
  Index widest = 0;    // without the empty cells at their ends
  Index last_row = 0;  // the last line that has anything in a cell
};
Survey survey(TextFile file, char separator);

bool is_comment(std::string_view line);

// With either decimal mark, and of any size.
bool is_number(std::string_view cell);

// Whether it starts as 007 does, and no number.
bool is_padded(std::string_view text);

// It is empty, or has one of the usual marks for a missing number.
bool is_missing(std::string_view cell);

// Completes a message about text in that column, which is counted from 0.
std::string how_to_leave_out(Index column);

// A number, a mistyped one, or a mark for a missing one. Such a cell is no column's name.
bool is_value(std::string_view cell);

}  // namespace lazuli::detail::csv
