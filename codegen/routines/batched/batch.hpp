// Plans products, solves and decompositions of batches.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/steps/loops.hpp>

namespace lazuli::detail {

// A batch as it is, or `count` copies of one matrix.
ArrayRef for_each_member(const ArrayRef& factor, Index count, PlanData& plan);

void plan_batch_product(ArrayRef a, ArrayRef b, const ArrayRef& target, PlanData& plan);
void plan_batch_solve(device::BatchMethod method, const ArrayRef& a,
                      const std::optional<ArrayRef>& b, const ArrayRef& target, PlanData& plan);

// The method is LU, QR, eigh or the SVD.
Factors factorise_members(Method method, ArrayRef a, PlanData& plan);

// The kernels and the vendor's routines count with ints.
void check_member_size(Routine routine, Shape members);

}  // namespace lazuli::detail
