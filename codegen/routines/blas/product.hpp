// Plans one product of two stored factors as a BLAS call.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// target = alpha*a*b + beta*target
struct Product {
  Coefficient alpha;
  ArrayRef a;
  ArrayRef b;
  Coefficient beta;
  ArrayRef target;

  // (AB)' = B'A'
  [[nodiscard]] Product transposed() const {
    return {alpha, b.transposed(), a.transposed(), beta, target.transposed()};
  }
};

// A factor is copied only if no call can read it as it lies.
void plan_product(Product product, PlanData& plan);

}  // namespace lazuli::detail
