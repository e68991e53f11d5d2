#pragma once

#include <lazuli/codegen/plan/plan.hpp>
#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

Plan describe(const PlanData& plan, Job job);

}  // namespace lazuli::detail
