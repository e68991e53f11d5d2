#pragma once

#include <string_view>

namespace lazuli::detail {

// The text of device/<name>.cuh without its includes, embedded by cmake/EmbedDeviceHeaders.cmake.
std::string_view device_header(std::string_view name);

}  // namespace lazuli::detail
