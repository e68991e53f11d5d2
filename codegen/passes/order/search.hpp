// Whether to share a product, or to multiply a sum out, depends on the whole job. So each such
// rewrite is tried, and judged by the plan that comes of it.
#pragma once

#include <lazuli/codegen/passes/lowering/statement.hpp>
#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// The best draft that it finds.
PlanData search_plans(std::vector<Statement> statements, Planning planning);

}  // namespace lazuli::detail
