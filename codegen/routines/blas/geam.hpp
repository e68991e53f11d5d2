// Plans alpha*A + beta*B as the vendor's geam.
#pragma once

#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

struct ScaledArray {
  Coefficient coefficient;
  ArrayRef ref;
};

Work geam_work(const std::vector<ScaledArray>& terms, const ArrayRef& target);

// It takes one or two terms. There is no call if BLAS cannot address them as they lie.
std::optional<Geam> as_geam(std::vector<ScaledArray> terms, ArrayRef target);

}  // namespace lazuli::detail
