#pragma once

#include <lazuli/codegen/front/plan.hpp>
#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

Plan describe(const PlanData& plan, Job job);

// Such as "the 8×8 result of a gemm step". It is empty if there are no temporaries.
std::string largest_temporary(const PlanData& plan);

}  // namespace lazuli::detail
