// Runs a plan's calls with Eigen, on OpenMP threads.
#pragma once

#include <lazuli/codegen/plan/bindings.hpp>

namespace lazuli::detail::cpu_backend {

Runner prepare(std::vector<StepData> steps);

void release_caches();

}  // namespace lazuli::detail::cpu_backend
