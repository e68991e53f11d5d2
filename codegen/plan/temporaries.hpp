#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Lays the temporaries out in one block. Two share memory unless some step has both alive.
void lay_out_temporaries(PlanData& plan);

}  // namespace lazuli::detail
