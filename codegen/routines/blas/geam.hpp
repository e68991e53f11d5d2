// Plans alpha*A + beta*B as the vendor's geam.
#pragma once

#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

struct ScaledArray {
  Coefficient coefficient;
  ArrayRef ref;
};

Work geam_work(const std::vector<ScaledArray>& terms, const ArrayRef& target);

// Takes one or two terms. Adds nothing and returns false if BLAS cannot address them as they lie.
bool plan_geam(std::vector<ScaledArray> terms, ArrayRef target, PlanData& plan);

}  // namespace lazuli::detail
