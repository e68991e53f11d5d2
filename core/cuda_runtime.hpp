// Checked use of the CUDA runtime. Only compiled sources include this.
#pragma once

#include <lazuli/core/device.hpp>

#include <cuda_runtime_api.h>

#include <mutex>
#include <shared_mutex>

namespace lazuli::detail::gpu {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cudaError_t status, const char* call);

// For destructors, which cannot throw.
void check_release(bool succeeded, const char* call) noexcept;

// CUDA forbids waiting for a whole GPU while one of its streams is being captured. While this is
// held, synchronize() waits for it first; so its holder must not call that.
[[nodiscard]] std::unique_lock<std::shared_mutex> lock_for_capture();

// Makes a GPU current, then gives the caller's back.
class [[nodiscard]] CurrentDevice {
 public:
  explicit CurrentDevice(Device device);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  int index_;
  int previous_ = 0;
};

}  // namespace lazuli::detail::gpu
