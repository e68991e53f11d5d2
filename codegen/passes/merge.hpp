#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// Joins passes into as few as their dependencies allow. Like the check for overlap, it judges
// finished steps, whichever statements they came from.
void merge_loops(std::vector<StepData>& steps);

}  // namespace lazuli::detail
