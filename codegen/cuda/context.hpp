// What the back end keeps for one GPU. All its work goes to one stream, so one of each suffices.
#pragma once

#include <lazuli/codegen/cuda/blas_handle.hpp>
#include <lazuli/codegen/cuda/fft_plans.hpp>
#include <lazuli/codegen/cuda/kernel_library.hpp>
#include <lazuli/core/memory.hpp>

#include <mutex>

namespace lazuli::detail::cuda_backend {

// Device memory that only grows, and is zero when it has just grown.
class Scratch {
 public:
  explicit Scratch(Device device) : device_(device) {}

  void reserve(Index bytes) {
    if (bytes > capacity_) {
      release();
      memory_ = allocate_bytes(device_, bytes);
      clear_bytes(device_, memory_.get(), bytes);
      capacity_ = bytes;
    }
  }

  void release() {
    memory_.reset();
    capacity_ = 0;
  }

  [[nodiscard]] void* data() const { return memory_.get(); }

 private:
  Device device_;
  std::shared_ptr<void> memory_;
  Index capacity_ = 0;
};

struct Context {
  explicit Context(Device gpu) : device(gpu) {}

  Device device;
  KernelLibrary kernels{device};  // has its own lock

  std::mutex mutex;  // held while a plan is queued; guards the rest
  BlasHandle blas;
  FftPlans fft_plans;
  Scratch workspace{device};
  Scratch arrivals{device};  // counters that kernels leave at zero
  ArgumentList arguments;
};

}  // namespace lazuli::detail::cuda_backend
