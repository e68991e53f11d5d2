// What the back end keeps for one GPU.
#pragma once

#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/codegen/cuda/fft_plans.hpp>
#include <lazuli/codegen/cuda/kernel_library.hpp>
#include <lazuli/codegen/cuda/side_streams.hpp>
#include <lazuli/core/buffer.hpp>
#include <lazuli/core/caches.hpp>
#include <lazuli/core/sparse/cusparse.hpp>

#include <mutex>

namespace lazuli::detail::cuda_backend {

// Device memory that only grows, and is zero when it has just grown.
class Scratch {
 public:
  explicit Scratch(Device device) : device_(device) {}

  void reserve(Index bytes) {
    if (bytes > capacity_) {
      capacity_ = 0;
      memory_.reset();
      memory_ = std::make_unique<Buffer>(device_, bytes);
      memory_->clear();
      capacity_ = bytes;
    }
  }

  void claim() const {
    if (memory_) {
      memory_->claim(Access::writable);
    }
  }

  [[nodiscard]] void* data() const { return memory_ ? memory_->data() : nullptr; }

 private:
  Device device_;
  std::unique_ptr<Buffer> memory_;
  Index capacity_ = 0;
};

// Each stream and each graph has its own, so that they can run together.
struct Workspace {
  explicit Workspace(Device device) : general(device), arrivals(device), blas(device) {}

  Scratch general;
  Scratch arrivals;  // counters that kernels leave at zero
  Scratch blas;
  SolverHandle solver;
  // Those of the work in hand, whatever the cache drops meanwhile.
  std::vector<std::shared_ptr<const FftPlan>> fft_plans;
};

Machine ask_card(Device gpu);
// For a call that has a `workspace`.
Index workspace_bytes(const Call& call, Device gpu);

struct Context {
  static constexpr std::size_t most_workspaces = 16;

  explicit Context(Device gpu) : device(gpu) {}

  // Releasing the caches takes the lock too, so nothing else may allocate while it is held.
  [[nodiscard]] std::unique_lock<std::mutex> lock_and_allocate(const auto& allocate) {
    return making_room([&] {
      std::unique_lock lock(mutex);
      allocate();
      return lock;
    });
  }

  Device device;
  KernelLibrary kernels{device};  // these two have their own locks
  SideStreams side_streams;
  Machine machine = ask_card(device);

  std::mutex mutex;  // held while a plan is queued; guards the rest
  BlasHandle blas;
  cusparse::Context sparse;  // for all streams, each of which brings its own workspace
  FftPlans fft_plans;
  LruCache<std::uint64_t, Workspace> workspaces{most_workspaces};  // by the queue's serial number
  // These two are reused from launch to launch, so that they stop allocating.
  std::vector<std::byte> arguments;
  std::vector<void*> argument_pointers;
};

}  // namespace lazuli::detail::cuda_backend
