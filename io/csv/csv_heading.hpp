// What stands above the numbers of a CSV file: comments, titles and a header.
#pragma once

#include <lazuli/io/csv/csv_ambiguity.hpp>
#include <lazuli/io/files.hpp>

namespace lazuli::detail::csv {

struct Heading {
  char separator;
  Index width;                 // of the rows
  std::vector<Index> columns;  // those that have the numbers
  HeaderAmbiguity doubt;
};

// Moves to the first row of numbers. It refuses to skip a line that may be a damaged row.
Heading skip_heading(TextFile& file, const Csv& options);

}  // namespace lazuli::detail::csv
