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

// NumPy's name for a type, in this machine's byte order.
std::string dtype_of(char kind, Index bytes);
std::string dtype_of(ElementType type);
// Of version 1.0.
std::string header_for(const std::string& dtype, Layout order, const std::vector<Index>& sizes);
std::string header_for(const Region& array, Rank rank);

}  // namespace lazuli::detail::npy
