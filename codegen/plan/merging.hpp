#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Joins passes into as few as their dependencies allow. Like the check for overlap, it judges
// finished steps, whichever statements they came from.
void merge_passes(std::vector<StepData>& steps);

}  // namespace lazuli::detail
