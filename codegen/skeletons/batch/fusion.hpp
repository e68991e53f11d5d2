#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// Each run of steps on small members becomes one kernel, unless it is all elementwise.
void fuse_members(std::vector<StepData>& steps);

}  // namespace lazuli::detail
