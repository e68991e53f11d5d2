// Plans products and solves that read a structured matrix from its own storage.
#pragma once

#include <lazuli/codegen/steps/structured_ref.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// y = alpha*a*x + beta*y, where y has a BLAS type. Only compact storage of another type is copied.
// If x is looked up, it must have y's type or the real one.
void plan_structured_product(const Coefficient& alpha, const StructuredRef& a, ArrayRef x,
                             const Coefficient& beta, const ArrayRef& y, PlanData& plan);

// x = inv(a)*x, for a packed or banded triangle.
void plan_substitution(const StructuredRef& a, const ArrayRef& x, PlanData& plan);

}  // namespace lazuli::detail
