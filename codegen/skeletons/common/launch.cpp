#include <lazuli/codegen/skeletons/common/launch.hpp>

#include <lazuli/codegen/skeletons/common/device_headers.hpp>

#include <set>

namespace lazuli::detail {
namespace {

// Appends a header after those that it includes, unless it is there already.
void include(std::string_view name, std::set<std::string_view>& included, std::string& source) {
  if (!included.insert(name).second) {
    return;
  }
  const DeviceHeader header = device_header(name);
  for (const std::string_view dependency : header.includes) {
    include(dependency, included, source);
  }
  source += header.text;
}

}  // namespace

std::string translation_unit(std::span<const KernelText> kernels) {
  if (kernels.empty()) {
    return {};
  }
  std::string source = "#define LAZULI_KERNEL\n";
  std::set<std::string_view> printed;
  for (const KernelText& kernel : kernels) {
    for (const std::string_view header : kernel.headers) {
      include(header, printed, source);
    }
  }
  source += "\nnamespace lazuli::detail::device {\n";
  for (const KernelText& kernel : kernels) {
    if (printed.insert(kernel.name).second) {
      source += '\n' + kernel.definition;
    }
  }
  return source + "\n}  // namespace lazuli::detail::device\n";
}

}  // namespace lazuli::detail
