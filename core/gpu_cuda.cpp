#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/text.hpp>

#include <cstdint>
#include <limits>
#include <map>
#include <mutex>

namespace lazuli::detail::gpu {
namespace {

struct Census {
  int count = 0;  // cudaGetDeviceCount leaves it unwritten when there is no driver
  cudaError_t status = cudaGetDeviceCount(&count);
};

const Census& census() {
  static const Census result;
  return result;
}

// A pool of our own, because the default one hands its memory back at every synchronisation.
cudaMemPool_t make_pool(Device device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device.index()};
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "cudaMemPoolCreate");
  auto keep_everything = std::numeric_limits<std::uint64_t>::max();
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything),
        "cudaMemPoolSetAttribute");
  return pool;
}

// One pool for each GPU in use, kept for as long as a static array might return memory to it.
class Pools {
 public:
  cudaMemPool_t of(Device device) {
    const std::scoped_lock lock(mutex_);
    if (!pools_.contains(device.index())) {
      pools_.emplace(device.index(), make_pool(device));
    }
    return pools_.at(device.index());
  }

  std::map<int, cudaMemPool_t> all() {
    const std::scoped_lock lock(mutex_);
    return pools_;
  }

 private:
  std::mutex mutex_;
  std::map<int, cudaMemPool_t> pools_;
};

void wait_for(Device device) {
  const CurrentDevice current(device);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

void return_to_pool(Device device, void* data) noexcept {
  try {
    const CurrentDevice current(device);
    check(cudaFreeAsync(data, stream()), "cudaFreeAsync");
  } catch (...) {
    check_release(false, "cudaFreeAsync");
  }
}

}  // namespace

int count() { return census().count; }

std::string inventory() {
  if (census().status != cudaSuccess) {
    return text("CUDA finds no GPU (", cudaGetErrorString(census().status), ')');
  }
  return text("this machine has ", count());
}

Device owner_of(const void* pointer) {
  if (count() == 0) {
    return Device::cpu();
  }
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    return Device::cpu();
  }
  const Device device = Device::gpu(attributes.device);
  immortal<Pools>().of(device);  // so that synchronize() knows of a GPU with only borrowed memory
  return device;
}

std::shared_ptr<void> allocate(Device device, Index bytes) {
  const CurrentDevice current(device);
  void* data = nullptr;
  try {
    check(cudaMallocFromPoolAsync(&data, static_cast<std::size_t>(bytes),
                                  immortal<Pools>().of(device), stream()),
          "cudaMallocFromPoolAsync");
  } catch (const OutOfMemory&) {
    throw OutOfMemory(text("[allocate] ", device, " has no room for ", bytes, " bytes"));
  }
  return {data, [device](void* block) { return_to_pool(device, block); }};
}

void clear(Device device, void* data, Index bytes) {
  const CurrentDevice current(device);
  check(cudaMemsetAsync(data, 0, static_cast<std::size_t>(bytes), stream()), "cudaMemsetAsync");
}

void copy(Device to_device, void* to, Device from_device, const void* from, Index bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  const CurrentDevice current(to_device.is_gpu() ? to_device : from_device);
  if (to_device == from_device) {
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToDevice, stream()), "cudaMemcpyAsync");
  } else if (to_device.is_gpu() && from_device.is_gpu()) {
    check(cudaMemcpyPeer(to, to_device.index(), from, from_device.index(), size), "cudaMemcpyPeer");
  } else {
    check(cudaMemcpy(to, from, size, cudaMemcpyDefault), "cudaMemcpy");
  }
}

void synchronize() {
  for (const auto& [index, pool] : immortal<Pools>().all()) {
    wait_for(Device::gpu(index));
  }
}

void release_pooled_memory() {
  for (const auto& [index, pool] : immortal<Pools>().all()) {
    wait_for(Device::gpu(index));  // queued frees have to reach the pool first
    check(cudaMemPoolTrimTo(pool, 0), "cudaMemPoolTrimTo");
  }
}

}  // namespace lazuli::detail::gpu
