#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Shapes and devices have been checked.
PlanData make_plan(Job job, Planning planning);

// Everything that make_plan looks at: jobs with equal signatures can share a plan.
using Signature = std::vector<Index>;
void write_signature(Job job, Planning planning, Signature& signature);

}  // namespace lazuli::detail
