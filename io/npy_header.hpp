// The start of a NumPy file: a magic string, a version and a Python dictionary.
#pragma once

#include <lazuli/io/conversion.hpp>
#include <lazuli/io/input_file.hpp>

#include <bit>
#include <vector>

namespace lazuli::detail::npy {

struct Header {
  Storable number;
  Index parts;  // 2 if the elements are complex
  std::endian byte_order = std::endian::native;
  Layout order;
  std::vector<Index> sizes;
};

Header read_header(InputFile& file);
// Of version 1.0, in this machine's byte order.
std::string header_for(ElementType type, Layout order, const std::vector<Index>& sizes);

}  // namespace lazuli::detail::npy
