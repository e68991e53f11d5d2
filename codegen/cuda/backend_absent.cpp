// Stands in for this folder in a build without the CUDA toolkit.
#include <lazuli/codegen/cuda/backend.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>

namespace lazuli::detail::cuda_backend {

std::shared_ptr<const Loaded> load(const std::vector<StepData>& /*steps*/, Device /*device*/) {
  throw DeviceError(gpu::inventory());
}

void run(const Loaded& /*plan*/, const Bindings& /*bindings*/) {
  throw DeviceError(gpu::inventory());
}

std::function<void()> make_graph(std::span<const Recorded> /*runs*/) {
  throw DeviceError(gpu::inventory());
}

void release_caches() {}

}  // namespace lazuli::detail::cuda_backend
