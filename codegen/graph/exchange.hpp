// What the ranks send each other between two stores.
#pragma once

#include <lazuli/codegen/graph/parameters.hpp>
#include <lazuli/core/ranks/runs.hpp>

namespace lazuli::detail {

struct Section {
  Dimension dimension;
  Run run;
};

// The lines that travel lie one after another in a temporary.
struct Transfer {
  Passing passing;
  RegionId array;
  std::optional<Section> lines = {};  // if they are not all
  int peer = 0;
  Starts starts = {};  // of a gather
};

// The steps between a start and its finish run while the transfers are under way.
enum class ExchangePhase : std::uint8_t { whole, start, finish };

// Its transfers travel together. Every rank has the same exchanges, though it may have no transfer
// in one.
struct Exchange {
  std::size_t stores_before;
  std::vector<Transfer> transfers;
  ExchangePhase phase = ExchangePhase::whole;
};

// One rank's part in a job.
struct RankInfo {
  const Communicator* group = nullptr;
  // Whether a check may fail on this rank alone, and the first of the members that it checks.
  bool may_fail_alone = false;
  Index first_member = 0;
};

}  // namespace lazuli::detail
