#pragma once

#include <lazuli/core/region.hpp>

#include <iosfwd>

namespace lazuli::detail {

void print(std::ostream& out, const Region& region);

}  // namespace lazuli::detail
