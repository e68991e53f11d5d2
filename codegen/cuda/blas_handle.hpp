#pragma once

#include <cublas_v2.h>

#include <cstdint>
#include <memory>

namespace lazuli::detail::cuda_backend {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cublasStatus_t status, const char* call);

// One serves all of a device's streams. Each brings its own workspace, which keeps results
// repeatable when they run together, and keeps allocations out of graphs.
class BlasHandle {
 public:
  static constexpr std::int64_t workspace_bytes = 32 << 20;  // as NVIDIA advises for Hopper

  // On the current device, unless it exists. It takes a tenth of a second.
  void create();
  [[nodiscard]] cublasHandle_t get() const { return handle_.get(); }
  cublasHandle_t aimed_at(cudaStream_t stream, void* workspace);

 private:
  struct Destroy {
    void operator()(cublasHandle_t handle) const;
  };

  std::unique_ptr<cublasContext, Destroy> handle_;
  cudaStream_t stream_ = nullptr;
  void* workspace_ = nullptr;
};

}  // namespace lazuli::detail::cuda_backend
