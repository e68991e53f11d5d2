// The pass that joins finished steps into fewer kernels, whichever statements or routines they came
// from: loops that run side by side, the steps around a transform, and those on small members.
#pragma once

#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

void merge(PlanData& plan);

}  // namespace lazuli::detail
