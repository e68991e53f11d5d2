// Plans work on batches. Elementwise work sees each member as one column.
#pragma once

#include <lazuli/codegen/plan/open_pass.hpp>

namespace lazuli::detail {

// The members as columns, from a copy unless one increment walks each.
Place members_as_columns(Place members, PlanData& plan);

// The formula's loads are of batches, or of single matrices.
void write_members(const Emit& formula, const Place& target, PlanData& plan);
void copy_members(const Place& from, const Place& to, PlanData& plan);

// A batch as it is, or `count` copies of one matrix.
Place for_each_member(const Place& factor, Index count, PlanData& plan);

void plan_batch_product(Place a, Place b, const Place& target, PlanData& plan);
void plan_batch_solve(device::MemberMethod method, const Place& a, const std::optional<Place>& b,
                      const Place& target, PlanData& plan);

// Whether it logs the first member that fails.
bool fails_by_member(const StepData& step);

}  // namespace lazuli::detail
