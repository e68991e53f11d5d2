#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/text.hpp>

#include <nvtx3/nvToolsExt.h>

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

struct Captures {
  std::shared_mutex mutex;
};

void wait_for_all_of(Device device) {
  const std::shared_lock lock(immortal<Captures>().mutex);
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
  return {stream, [](cudaStream_t made) {
            check_release(cudaStreamDestroy(made) == cudaSuccess, "cudaStreamDestroy");
          }};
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
    check(cudaMallocFromPoolAsync(&data, static_cast<std::size_t>(bytes),
                                  immortal<Pools>().of(lane.device), lane.stream),
          "cudaMallocFromPoolAsync");
  } catch (const OutOfMemory&) {
    throw OutOfMemory(text("[allocate] ", lane.device, " has no room for ", bytes, " bytes"));
  }
  return data;
}

void release(Lane lane, void* data) {
  const CurrentDevice current(lane.device);
  check(cudaFreeAsync(data, lane.stream), "cudaFreeAsync");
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
    check(cudaMemPoolTrimTo(pool, 0), "cudaMemPoolTrimTo");
  }
}

ProfilerRange::ProfilerRange(const char* name) { nvtxRangePushA(name); }

ProfilerRange::~ProfilerRange() { nvtxRangePop(); }

}  // namespace lazuli::detail::gpu
