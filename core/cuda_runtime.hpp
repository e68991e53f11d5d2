// Checked use of the CUDA runtime. Only compiled sources include this.
#pragma once

#include <lazuli/core/device.hpp>

#include <cuda_runtime_api.h>

namespace lazuli::detail::gpu {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cudaError_t status, const char* call);

// For destructors, which cannot throw.
void check_release(bool succeeded, const char* call) noexcept;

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
