// Plans alpha*A + beta*B as the vendor's geam.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

struct ScaledPlace {
  Coefficient coefficient;
  Place place;
};

// Takes one or two terms. Adds nothing and returns false if BLAS cannot address them as they lie.
bool plan_geam(std::vector<ScaledPlace> terms, Place target, PlanData& plan);

}  // namespace lazuli::detail
