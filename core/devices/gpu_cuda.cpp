#include <lazuli/core/devices/cuda_runtime.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/text.hpp>

#include <link.h>
#include <nvtx3/nvToolsExt.h>

#include <atomic>
#include <cstdint>
#include <cstring>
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

// Nobody has GPU memory until the driver is loaded, and asking CUDA would load it.
bool is_driver_loaded() {
  static std::atomic<bool> is_loaded = false;
  const auto is_driver = [](dl_phdr_info* library, std::size_t /*size*/, void* /*unused*/) {
    return std::strstr(library->dlpi_name, "libcuda.so") != nullptr ? 1 : 0;
  };
  if (!is_loaded && dl_iterate_phdr(is_driver, nullptr) != 0) {
    is_loaded = true;
  }
  return is_loaded;
}

cudaPointerAttributes attributes_of(const void* pointer) {
  cudaPointerAttributes attributes{};
  if (is_driver_loaded() && count() > 0) {
    check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  }
  return attributes;
}

// A pool of our own, because the default one hands its memory back at every synchronisation.
// It is null on the virtual GPUs that have none.
cudaMemPool_t make_pool(Device device) {
  int has_pools = 0;
  check(cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, device.index()),
        "cudaDeviceGetAttribute");
  if (has_pools == 0) {
    return nullptr;
  }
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

struct Captures {
  std::shared_mutex mutex;
};

void wait_for_all_of(Device device) {
  const auto lock = lock_against_capture();
  const CurrentDevice current(device);
  check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
}

// So that synchronize() knows of a GPU that has only borrowed memory and streams.
Device in_use(int index) {
  const Device device = Device::gpu(index);
  immortal<Pools>().of(device);
  return device;
}

}  // namespace

std::unique_lock<std::shared_mutex> lock_for_capture() {
  return std::unique_lock(immortal<Captures>().mutex);
}

std::shared_lock<std::shared_mutex> lock_against_capture() {
  return std::shared_lock(immortal<Captures>().mutex);
}

int count() { return census().count; }

std::string inventory() {
  if (census().status != cudaSuccess) {
    return text("CUDA finds no GPU (", cudaGetErrorString(census().status), ')');
  }
  return text("this machine has ", count());
}

std::string driver_trouble() {
  // Without any driver, CUDA reports one that is too old, of version 0.
  const cudaError_t status = census().status;
  int driver = 0;
  if (status == cudaSuccess || status == cudaErrorNoDevice || status == cudaErrorStubLibrary ||
      (cudaDriverGetVersion(&driver) == cudaSuccess && driver == 0 &&
       status == cudaErrorInsufficientDriver)) {
    return {};
  }
  const auto in_words = [](int version) { return text(version / 1000, '.', version % 1000 / 10); };
  return text("the GPU's driver cannot be used: ", cudaGetErrorString(status), " (it is for CUDA ",
              in_words(driver), ", and lazuli was built with ", in_words(CUDART_VERSION), ')');
}

bool is_managed(const void* pointer) {
  return attributes_of(pointer).type == cudaMemoryTypeManaged;
}

Device owner_of(const void* pointer) {
  const cudaPointerAttributes attributes = attributes_of(pointer);
  if (attributes.type != cudaMemoryTypeDevice && attributes.type != cudaMemoryTypeManaged) {
    return Device::cpu();
  }
  return in_use(attributes.device);
}

Device owner_of(CUstream_st* stream) {
  if (stream == cudaStreamPerThread) {
    throw DeviceError(
        "[Stream] cudaStreamPerThread is another stream on each thread: make a Stream for each");
  }
  int index = 0;
  check(cudaStreamGetDevice(stream, &index), "cudaStreamGetDevice");
  return in_use(index);
}

// It stays in order with the default stream, so that Thrust and cudaMemcpy see its results.
std::shared_ptr<CUstream_st> make_stream(Device device) {
  const CurrentDevice current(device);
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream), "cudaStreamCreate");
  return {stream, DestroyStream{}};
}

std::shared_ptr<CUevent_st> make_event(Device device) {
  const CurrentDevice current(device);
  cudaEvent_t event = nullptr;
  check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "cudaEventCreateWithFlags");
  return {event, [](cudaEvent_t made) {
            check_release(cudaEventDestroy(made) == cudaSuccess, "cudaEventDestroy");
          }};
}

void record(Lane lane, CUevent_st* event) {
  const CurrentDevice current(lane.device);
  check(cudaEventRecord(event, lane.stream), "cudaEventRecord");
}

void follow(Lane lane, CUevent_st* event) {
  const CurrentDevice current(lane.device);
  check(cudaStreamWaitEvent(lane.stream, event), "cudaStreamWaitEvent");
}

void wait_for(Lane lane) {
  const CurrentDevice current(lane.device);
  check(cudaStreamSynchronize(lane.stream), "cudaStreamSynchronize");
}

void* allocate(Lane lane, Index bytes) {
  const CurrentDevice current(lane.device);
  void* data = nullptr;
  try {
    cudaMemPool_t pool = immortal<Pools>().of(lane.device);
    const auto size = static_cast<std::size_t>(bytes);
    check(pool != nullptr ? cudaMallocFromPoolAsync(&data, size, pool, lane.stream)
                          : cudaMalloc(&data, size),
          "cudaMalloc");
  } catch (const OutOfMemory&) {
    throw OutOfMemory(text("[allocate] ", lane.device, " has no room for ", bytes, " bytes"));
  }
  return data;
}

void release(Lane lane, void* data) {
  const CurrentDevice current(lane.device);
  if (immortal<Pools>().of(lane.device) != nullptr) {
    return check(cudaFreeAsync(data, lane.stream), "cudaFreeAsync");
  }
  const auto lock = lock_against_capture();  // cudaFree waits for the whole device
  check(cudaFree(data), "cudaFree");
}

void clear(Lane lane, void* data, Index bytes) {
  const CurrentDevice current(lane.device);
  check(cudaMemsetAsync(data, 0, static_cast<std::size_t>(bytes), lane.stream), "cudaMemsetAsync");
}

void copy(Lane lane, void* to, const void* from, Index bytes) {
  const CurrentDevice current(lane.device);
  check(cudaMemcpyAsync(to, from, static_cast<std::size_t>(bytes), cudaMemcpyDefault, lane.stream),
        "cudaMemcpyAsync");
}

// Only the peer copy takes another GPU's pooled memory without access to it.
void copy(Lane lane, void* to, Device receiver, const void* from, Device sender, Index bytes) {
  if (!receiver.is_gpu() || !sender.is_gpu()) {
    return copy(lane, to, from, bytes);
  }
  const CurrentDevice current(lane.device);
  check(cudaMemcpyPeerAsync(to, receiver.index(), from, sender.index(),
                            static_cast<std::size_t>(bytes), lane.stream),
        "cudaMemcpyPeerAsync");
}

std::shared_ptr<Index> make_host_word(Device device) {
  const CurrentDevice current(device);
  void* word = nullptr;
  check(cudaHostAlloc(&word, sizeof(Index), cudaHostAllocPortable | cudaHostAllocMapped),
        "cudaHostAlloc");
  return {new (word) Index{0},
          [](Index* made) { check_release(cudaFreeHost(made) == cudaSuccess, "cudaFreeHost"); }};
}

void synchronize() {
  for (const auto& [index, pool] : immortal<Pools>().all()) {
    wait_for_all_of(Device::gpu(index));
  }
}

void release_pooled_memory() {
  for (const auto& [index, pool] : immortal<Pools>().all()) {
    wait_for_all_of(Device::gpu(index));  // queued frees have to reach the pool first
    if (pool != nullptr) {
      check(cudaMemPoolTrimTo(pool, 0), "cudaMemPoolTrimTo");
    }
  }
}

ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }

ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace lazuli::detail::gpu
