#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// The steps of `destination = formula`. Shapes and devices have been checked.
PlanData make_plan(const Region& destination, const Formula& formula, Kernels kernels);

// Everything that make_plan looks at: statements with equal signatures can share a plan.
using Signature = std::vector<Index>;
void write_signature(const Region& destination, const Formula& formula, Kernels kernels,
                     Signature& signature);

}  // namespace lazuli::detail
