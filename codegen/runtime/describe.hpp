// Turns plans into what `explain` shows.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>

namespace lazuli::detail {

// What `explain` plans for. Without a GPU, it assumes the nominal one.
Machine machine_for(Target target, Device device);

struct PlanOfJob {
  PlanData plan;
  Job job;
};

// One after the other.
Plan describe(std::span<const PlanOfJob> parts);

// Such as "the 8×8 result of the step 'gemm'". It is empty if there are no temporaries.
std::string largest_temporary(const PlanData& plan);

}  // namespace lazuli::detail
