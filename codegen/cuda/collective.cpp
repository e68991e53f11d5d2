// A GPU's part in a collective goes through the host.
#include <lazuli/codegen/cuda/routines.hpp>

namespace lazuli::detail::cuda_backend {

void run(const Collective& call, const Queueing& on) {
  const gpu::Lane lane{on.context.device, on.stream};
  const Index bytes = call.array.bytes();
  const Buffer host(Device::cpu(), bytes);
  void* const elements = on.bindings.pointer(call.array);
  gpu::copy(lane, host.data(), Device::cpu(), elements, lane.device, bytes);
  gpu::wait_for(lane);
  call.run_on(host.data());
  gpu::copy(lane, elements, lane.device, host.data(), Device::cpu(), bytes);
  gpu::wait_for(lane);
}

}  // namespace lazuli::detail::cuda_backend
