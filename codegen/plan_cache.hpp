// A warm statement finds its plan here, without allocating.
#pragma once

#include <lazuli/codegen/plan/bindings.hpp>

#include <memory>

namespace lazuli::detail {

struct ReadyPlan {
  Runner runner;
  std::vector<Index> temporary_offsets;
  Index temporary_bytes;
};

// Plans and compiles on a miss.
std::shared_ptr<const ReadyPlan> ready_plan(const Region& destination, const Formula& formula);

void forget_plans();

}  // namespace lazuli::detail
