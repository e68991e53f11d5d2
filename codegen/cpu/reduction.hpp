#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

// For a pass with accumulators, whose body is interpreted over blocks of this shape.
void run_reduction(const LoopKernel& loop, Shape block, const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
