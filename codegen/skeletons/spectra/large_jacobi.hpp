#pragma once

#include <lazuli/codegen/skeletons/skeletons.hpp>

namespace lazuli::detail {

// For an `eigh` or an SVD that has room to work in.
Launch large_jacobi(const BatchFactorise& call, const Machine& machine);

}  // namespace lazuli::detail
