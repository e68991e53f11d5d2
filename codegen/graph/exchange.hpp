// What the ranks do together with a temporary, once each has stored its own part.
#pragma once

#include <lazuli/codegen/graph/parameters.hpp>
#include <lazuli/core/communicator.hpp>

namespace lazuli::detail {

struct Exchange {
  enum class Kind : std::uint8_t { sum, gather };

  Kind kind;
  const Communicator* group;
  RegionId array;
  std::vector<Index> starts = {};  // of each rank's rows, and the end of the last
  bool has_own_part = true;
};

}  // namespace lazuli::detail
