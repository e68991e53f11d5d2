// A float product from float16 products on the tensor cores. Each factor is scaled, and cut into
// its leading digits and the rest: AB = A0*B0 + (A0*B1 + A1*B0)/2^11, to float's precision.
#pragma once

#include <lazuli/codegen/routines/blas/product.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Beta is 0, and all three are float.
void plan_split_product(Product product, PlanData& plan);

}  // namespace lazuli::detail
