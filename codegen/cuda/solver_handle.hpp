#pragma once

#include <cusolverDn.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace lazuli::detail::cuda_backend {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cusolverStatus_t status, const char* call);

// It has device memory of its own, which cannot be replaced. So streams and graphs do not share
// one.
class SolverHandle {
 public:
  // On the current device, unless it exists.
  void create();
  [[nodiscard]] cusolverDnHandle_t get() const { return handle_.get(); }
  cusolverDnHandle_t aimed_at(cudaStream_t stream);
  // It lasts as long as the handle, because queued or captured work may read it later.
  std::byte* host_workspace(std::size_t bytes);

 private:
  struct Destroy {
    void operator()(cusolverDnHandle_t handle) const;
  };

  std::unique_ptr<cusolverDnContext, Destroy> handle_;
  cudaStream_t stream_ = nullptr;
  std::vector<std::vector<std::byte>> host_blocks_;
};

}  // namespace lazuli::detail::cuda_backend
