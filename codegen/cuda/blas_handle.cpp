#include <lazuli/codegen/cuda/blas_handle.hpp>

#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::cuda_backend {

void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) {
    return;
  }
  const std::string message = text('[', call, "] cuBLAS: ", cublasGetStatusString(status));
  if (status == CUBLAS_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(message);
  }
  throw DeviceError(message);
}

cublasHandle_t BlasHandle::get() {
  if (!handle_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");
    handle_.reset(handle);
    check(cublasSetStream(handle, gpu::stream()), "cublasSetStream");
  }
  return handle_.get();
}

void BlasHandle::Destroy::operator()(cublasHandle_t handle) const {
  gpu::check_release(cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS, "cublasDestroy");
}

}  // namespace lazuli::detail::cuda_backend
