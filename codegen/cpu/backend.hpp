// Runs a plan's calls with the BLAS, LAPACK and loops of our own.
#pragma once

#include <lazuli/codegen/steps/bindings.hpp>

namespace lazuli::detail::cpu_backend {

// Throws for steps that are past this back end's limits.
void check(const std::vector<StepData>& steps);

void run(std::span<const StepData> steps, const Bindings& bindings);

}  // namespace lazuli::detail::cpu_backend
