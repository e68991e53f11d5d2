#pragma once

#include <lazuli/codegen/plan/transform_calls.hpp>

namespace lazuli::detail {

// Picks the variant of the kernel.
void tune(FusedFft& call);

}  // namespace lazuli::detail
