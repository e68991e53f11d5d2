// Decides which arrays of a kernel for small matrices are copied to shared memory, and back.
#pragma once

#include <lazuli/codegen/steps/calls/small.hpp>

namespace lazuli::detail {

// It fills in all that follows from the works.
void place_buffers(SmallKernel& call);

}  // namespace lazuli::detail
