// Stands in for this folder in a build without the CUDA toolkit.
#include <lazuli/codegen/cuda/backend.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>

namespace lazuli::detail::cuda_backend {

// NOLINTNEXTLINE(performance-unnecessary-value-param): the real back end keeps the steps
Runner prepare(std::vector<StepData> /*steps*/, Device /*device*/) {
  throw DeviceError(gpu::inventory());
}

void release_caches() {}

}  // namespace lazuli::detail::cuda_backend
