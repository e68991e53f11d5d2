#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// Each fused transform takes over the pass or the transform that alone reads its result. One that
// is then still nothing but a transform goes to the library.
void fuse_transforms(std::vector<StepData>& steps);

}  // namespace lazuli::detail
