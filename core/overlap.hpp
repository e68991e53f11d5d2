#pragma once

#include <lazuli/core/region.hpp>

#include <cstdint>

namespace lazuli::detail {

enum class Overlap : std::uint8_t {
  none,
  same_start,  // so they are the same elements if their strides agree too
  partial,
};

// Never reports `none` wrongly. It is exact for blocks, rows and columns of one array, and may
// report `partial` for interleaved regions with different strides.
Overlap overlap_of(const Region& a, const Region& b);

// Whether two of its elements have one address, as with a stride of 0.
bool overlaps_itself(const Strided& strided);

}  // namespace lazuli::detail
