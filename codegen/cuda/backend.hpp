// Runs a plan's calls with cuBLAS, cuFFT and generated kernels.
#pragma once

#include <lazuli/codegen/plan/bindings.hpp>

namespace lazuli::detail::cuda_backend {

// Compiles and loads the kernels that the steps need.
Runner prepare(std::vector<StepData> steps, Device device);

void release_caches();

}  // namespace lazuli::detail::cuda_backend
