#pragma once

#include <string_view>
#include <vector>

namespace lazuli::detail {

struct DeviceHeader {
  std::vector<std::string_view> includes;
  std::string_view text;  // without those lines
};

// The header <name>.cuh, embedded by cmake/EmbedDeviceHeaders.cmake.
DeviceHeader device_header(std::string_view name);

}  // namespace lazuli::detail
