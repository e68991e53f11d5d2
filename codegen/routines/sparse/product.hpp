#pragma once

#include <lazuli/codegen/steps/structured_ref.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// y = alpha*a*x + beta*y, where a is sparse. Unless x is looked up, it has the type of y.
void plan_sparse_product(const Coefficient& alpha, const StructuredRef& a, const ArrayRef& x,
                         const Coefficient& beta, const ArrayRef& y, PlanData& plan);

}  // namespace lazuli::detail
