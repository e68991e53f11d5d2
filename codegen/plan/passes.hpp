// Adds passes and copies to a plan.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

StepData step_of(Label label, Pass pass);
// If it is a pass or a copy.
std::optional<Pass> pass_of(const StepData& step);

// A pass that would change nothing is left out.
void plan_pass(Label label, Pass pass, PlanData& plan);

// The same work, with the two loops exchanged.
Pass transposed(Pass pass);

// These convert and conjugate as the two places require.
Pass copy_pass(const Place& from, const Place& to);
void copy(const Place& from, const Place& to, PlanData& plan);

// A tight, column-major copy.
Place copy_to_temporary(const Place& place, ElementType type, PlanData& plan);

}  // namespace lazuli::detail
