// Plans alpha*A + beta*B as the vendor's geam.
#pragma once

#include <lazuli/codegen/plan/providers.hpp>

namespace lazuli::detail {

struct ScaledPlace {
  Coefficient coefficient;
  Place place;
};

Work geam_work(const std::vector<ScaledPlace>& terms, const Place& target);

// Takes one or two terms. Adds nothing and returns false if BLAS cannot address them as they lie.
bool plan_geam(std::vector<ScaledPlace> terms, Place target, PlanData& plan);

}  // namespace lazuli::detail
