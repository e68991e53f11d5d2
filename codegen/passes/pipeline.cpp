#include <lazuli/codegen/passes/pipeline.hpp>

#include <lazuli/codegen/passes/order/search.hpp>

#include <algorithm>
#include <lazuli/codegen/passes/finish.hpp>

namespace lazuli::detail {
PlanData make_plan(Job job, Planning planning) {
  std::vector<Statement> statements;
  for (std::size_t k = 0; k < job.size(); ++k) {
    if (!job[k].destination->shape().empty()) {
      statements.emplace_back(job, k);
    }
  }
  PlanData plan = search_plans(std::move(statements), planning);
  finish(plan);
  return plan;
}

}  // namespace lazuli::detail
