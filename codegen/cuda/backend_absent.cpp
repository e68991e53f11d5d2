// Stands in for this folder in a build without the CUDA toolkit.
#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>

namespace lazuli::detail::cuda_backend {

Loaded load(std::span<const StepData> /*steps*/, Device /*gpu*/) {
  throw DeviceError(gpu::inventory());
}

const Machine& machine_of(Device /*gpu*/) { throw DeviceError(gpu::inventory()); }

bool choose_algorithms(std::span<StepData> /*steps*/, Device /*gpu*/) {
  throw DeviceError(gpu::inventory());
}

void reserve(Device /*gpu*/, const Stretch& /*stretch*/) { throw DeviceError(gpu::inventory()); }

void run(Device /*gpu*/, const Stretch& /*stretch*/) { throw DeviceError(gpu::inventory()); }

std::function<void(Index times)> make_graph(Device /*gpu*/,
                                            std::span<const Stretch> /*stretches*/) {
  throw DeviceError(gpu::inventory());
}

void connect(const Communicator& /*group*/, Device /*device*/) {}
void disconnect(const Communicator& /*group*/) {}

}  // namespace lazuli::detail::cuda_backend
