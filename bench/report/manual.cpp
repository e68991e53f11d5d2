#include "manual.hpp"

#include <fstream>
#include <sstream>
#include <stdexcept>

namespace bench {

void write_into(const std::filesystem::path& folder, const Table& table) {
  const std::string heading = '\n' + table.heading + "\n\n";
  for (const std::filesystem::path& file : std::filesystem::directory_iterator(folder)) {
    std::string page = (std::ostringstream() << std::ifstream(file).rdbuf()).str();
    const std::size_t found = page.find(heading);
    if (file.extension() != ".md" || found == std::string::npos) {
      continue;
    }
    const std::size_t first = found + heading.size();
    const std::size_t rule = page.find("\n|---", first);
    if (rule == std::string::npos || page.find("\n#", first) < rule) {
      break;
    }
    const std::size_t blank_line = page.find("\n\n", rule);
    page.replace(first, blank_line == std::string::npos ? blank_line : blank_line + 1 - first,
                 table.body);
    std::filesystem::path draft = file;
    std::ofstream out(draft += ".new");
    out.exceptions(std::ios::failbit | std::ios::badbit);
    out << page;
    out.close();
    return std::filesystem::rename(draft, file);
  }
  throw std::runtime_error("no page in " + folder.string() + " has a table under " + table.heading);
}

}  // namespace bench
