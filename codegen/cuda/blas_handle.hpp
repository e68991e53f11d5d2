#pragma once

#include <cublas_v2.h>

#include <memory>

namespace lazuli::detail::cuda_backend {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cublasStatus_t status, const char* call);

// Made at first use, on the current device: it takes a tenth of a second.
class BlasHandle {
 public:
  cublasHandle_t get();

 private:
  struct Destroy {
    void operator()(cublasHandle_t handle) const;
  };

  std::unique_ptr<cublasContext, Destroy> handle_;
};

}  // namespace lazuli::detail::cuda_backend
