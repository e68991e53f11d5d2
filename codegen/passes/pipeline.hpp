// The planner: a list of passes from trees to steps.
#pragma once

#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Shapes and devices have been checked. It launches nothing. With a trace, it verifies and prints
// what each pass gives.
PlanData make_plan(Job job, const Planning& planning, std::ostream* trace = nullptr);

}  // namespace lazuli::detail
