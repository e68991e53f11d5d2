// The handles of the vendor's libraries.
#pragma once

#include <lazuli/core/devices/device.hpp>
#include <lazuli/core/element.hpp>

#include <cublas_v2.h>
#include <cusolverDn.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace lazuli::detail::cuda_backend {

// It tells whether a vendor's "internal error" may be a failed allocation.
bool has_less_free_than(std::size_t bytes);

// Throws OutOfMemory or DeviceError, naming the call.
void check(cublasStatus_t status, const char* call);

struct DestroyBlas {
  void operator()(cublasHandle_t handle) const;
};
using OwnedBlas = std::unique_ptr<cublasContext, DestroyBlas>;

// On the current device.
OwnedBlas make_blas_handle();

// One serves all of a device's streams. Each brings its own workspace, which keeps results
// repeatable when they run together, and keeps allocations out of graphs.
class BlasHandle {
 public:
  static constexpr std::int64_t workspace_bytes = 32 << 20;  // as NVIDIA advises for Hopper

  // Unless it exists. The device must be current. It takes a tenth of a second.
  void create(Device gpu);
  [[nodiscard]] cublasHandle_t get() const { return handle_.get(); }
  cublasHandle_t aimed_at(cudaStream_t stream, void* workspace);

 private:
  OwnedBlas handle_;
  cudaStream_t stream_ = nullptr;
  void* workspace_ = nullptr;
};

// Variables such as NVIDIA_TF32_OVERRIDE=1 make cuBLAS round more coarsely than it is asked to,
// also inside cuSOLVER. It reads them once in a process, when the first handle is made.
// The first call hides them while it makes a handle, on the current device. It returns true if that
// came too late, because the program had already used cuBLAS itself.
bool environment_forces_tf32(Device gpu);

// Throws OutOfMemory or DeviceError, naming the call.
void check(cusolverStatus_t status, const char* call);

// cuSOLVER has no mode that would overrule the environment. If that forces TF32 on this type, this
// throws a DeviceError.
void require_full_precision(ElementType type, Device gpu);

// It has device memory of its own, which cannot be replaced. So streams and graphs do not share
// one.
class SolverHandle {
 public:
  // Unless it exists. The device must be current.
  void create(Device gpu);
  [[nodiscard]] cusolverDnHandle_t get() const { return handle_.get(); }
  cusolverDnHandle_t aimed_at(cudaStream_t stream);
  // It lasts as long as the handle, because queued or captured work may read it later.
  std::byte* host_workspace(std::size_t bytes);

 private:
  struct Destroy {
    void operator()(cusolverDnHandle_t handle) const;
  };

  std::vector<std::vector<std::byte>> host_blocks_;  // first, so that they outlive the handle
  std::unique_ptr<cusolverDnContext, Destroy> handle_;
  cudaStream_t stream_ = nullptr;
};

}  // namespace lazuli::detail::cuda_backend
