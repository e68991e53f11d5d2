// What stands above the numbers of a CSV file: comments, titles and a header.
#pragma once

#include <lazuli/io/text_file.hpp>

namespace lazuli::detail::csv {

// Moves to the first row of numbers, and gives its separator. It refuses to skip a line that may
// be a damaged row.
char skip_heading(TextFile& file);

}  // namespace lazuli::detail::csv
