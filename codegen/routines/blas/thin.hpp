// Plans products with a tall matrix of a few columns, whose formula is computed as it is read.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

struct ThinFactors {
  Source a;
  Source b;
  std::optional<Symmetry> symmetry;  // between them
};

// target = alpha*a*b + beta*target
void plan_thin_product(const Coefficient& alpha, const ThinFactors& factors,
                       const Coefficient& beta, const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
