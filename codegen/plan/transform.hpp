// Plans the discrete Fourier transform of a vector.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

void plan_transform(Direction direction, const Place& signal, const Place& target, PlanData& plan);

}  // namespace lazuli::detail
