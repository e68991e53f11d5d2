#include <lazuli/io/files.hpp>

#include <lazuli/codegen/runtime/transfer.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

namespace lazuli::detail {

void print(std::ostream& out, const Region& region) {
  const Region host =
      Region::uninitialised(region.shape(), region.type(), row_major, Device::cpu());
  read_on_host(region, host);
  const auto cols = static_cast<std::size_t>(host.shape().cols);
  std::vector<std::string> cells(static_cast<std::size_t>(host.shape().size()));
  std::vector<std::size_t> widths(cells.empty() ? 0 : cols, static_cast<std::size_t>(out.width(0)));

  std::ostringstream cell;
  cell.copyfmt(out);
  with_element_type(host.type(), [&]<class T>(T /*zero*/) {
    for (std::size_t k = 0; k < cells.size(); ++k) {
      cell.str("");
      cell << reinterpret_cast<const T*>(host.first())[k];
      cells[k] = cell.str();
      widths[k % cols] = std::max(widths[k % cols], cells[k].size());
    }
  });

  for (std::size_t k = 0; k < cells.size(); ++k) {
    if (k > 0) {
      // An empty line parts the members of a batch.
      out << (k % (cols * static_cast<std::size_t>(host.shape().rows)) == 0 ? "\n" : "");
      out << (k % cols == 0 ? '\n' : ' ');
    }
    out << std::string(widths[k % cols] - cells[k].size(), ' ') << cells[k];
  }
}

}  // namespace lazuli::detail
