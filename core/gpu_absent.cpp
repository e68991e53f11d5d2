#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>

namespace lazuli::detail::gpu {

int count() { return 0; }

std::string inventory() { return "lazuli was built without the CUDA toolkit"; }

Device owner_of(const void* /*pointer*/) { return Device::cpu(); }

std::shared_ptr<void> allocate(Device /*device*/, Index /*bytes*/) {
  throw DeviceError(inventory());
}

void clear(Device /*device*/, void* /*data*/, Index /*bytes*/) { throw DeviceError(inventory()); }

void copy(Device /*to_device*/, void* /*to*/, Device /*from_device*/, const void* /*from*/,
          Index /*bytes*/) {
  throw DeviceError(inventory());
}

void synchronize() {}

void release_pooled_memory() {}

}  // namespace lazuli::detail::gpu
