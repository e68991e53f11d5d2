#pragma once

#include "support.hpp"

#include <fstream>

namespace support {

template <class A>
A load_bytes(const std::string& content, const std::string& name, const auto&... options) {
  const ScratchDirectory scratch;
  std::ofstream(scratch.path() / name, std::ios::binary) << content;
  return lazuli::load<A>(scratch.path() / name, options...);
}

}  // namespace support
