// Plans a linear convolution: as a sum, by one round trip of transforms, or by many short ones.
#pragma once

#include <lazuli/codegen/plan/source.hpp>

namespace lazuli::detail {

// Of two columns, into a column of a BLAS type.
void plan_convolution(const Source& a, const Source& b, const Place& target, PlanData& plan);

}  // namespace lazuli::detail
