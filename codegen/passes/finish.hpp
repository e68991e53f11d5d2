// The last pass, which makes the steps ready to run.
#pragma once

#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Drops the steps whose results nothing reads, orders each loop, and gives the temporaries their
// offsets in one block. Two share memory unless some step has both alive.
void finish(PlanData& plan);

}  // namespace lazuli::detail
