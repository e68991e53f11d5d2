// What the core needs from a GPU. gpu_cuda.cpp provides it, or gpu_absent.cpp without a toolkit.
#pragma once

#include <lazuli/core/devices/stream.hpp>
#include <lazuli/core/shape.hpp>

#include <memory>
#include <string>

struct CUevent_st;  // NOLINT(readability-identifier-naming): CUDA's name

namespace lazuli::detail::gpu {

int count();
// How many GPUs there are, or why there are none, for error messages.
std::string inventory();
// Why the machine's driver cannot be used. It is empty if it can, or if there is none.
std::string driver_trouble();

// Managed memory counts as the GPU's and pinned memory as the CPU's.
Device owner_of(const void* pointer);
bool is_managed(const void* pointer);
Device owner_of(CUstream_st* stream);

// Where work is queued. A null stream is the device's default one.
struct Lane {
  Device device;
  CUstream_st* stream;
};

std::shared_ptr<CUstream_st> make_stream(Device device);
std::shared_ptr<CUevent_st> make_event(Device device);
void record(Lane lane, CUevent_st* event);
// The lane's later work waits for the event. The host does not.
void follow(Lane lane, CUevent_st* event);
void wait_for(Lane lane);

// From the device's stream-ordered pool, if it can have one.
void* allocate(Lane lane, Index bytes);
void release(Lane lane, void* data);
void clear(Lane lane, void* data, Index bytes);
// At least one side is on the lane's device.
void copy(Lane lane, void* to, const void* from, Index bytes);
// The same, to one device from another.
void copy(Lane lane, void* to, Device receiver, const void* from, Device sender, Index bytes);

// A zero in host memory that any GPU can write.
std::shared_ptr<Index> make_host_word(Device device);

void synchronize();
void release_pooled_memory();

// For destructors, which cannot throw: it goes to stderr, unless the process is ending.
void report_failed_release(const char* what) noexcept;

// Names a span of the host's time for NVIDIA's profilers.
class [[nodiscard]] ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): it is only without CUDA
};

}  // namespace lazuli::detail::gpu
