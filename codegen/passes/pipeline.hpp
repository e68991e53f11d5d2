#pragma once

#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Shapes and devices have been checked.
PlanData make_plan(Job job, Planning planning);

}  // namespace lazuli::detail
