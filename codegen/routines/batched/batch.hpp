// Plans products and solves of batches.
#pragma once

#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// A batch as it is, or `count` copies of one matrix.
ArrayRef for_each_member(const ArrayRef& factor, Index count, PlanData& plan);

void plan_batch_product(ArrayRef a, ArrayRef b, const ArrayRef& target, PlanData& plan);
void plan_batch_solve(device::BatchMethod method, const ArrayRef& a,
                      const std::optional<ArrayRef>& b, const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
