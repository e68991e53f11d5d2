// Puts the benchmark's tables into the manual, so that no figure is copied by hand.
#pragma once

#include <filesystem>
#include <string>

namespace bench {

struct Table {
  std::string heading;  // the whole line
  std::string body;     // the machine, a blank line and the rows
};

// Finds the heading in a page of that folder, and replaces all from there to the end of the next
// table. The sentences after that table stay.
void write_into(const std::filesystem::path& folder, const Table& table);

}  // namespace bench
