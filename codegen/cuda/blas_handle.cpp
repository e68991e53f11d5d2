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

void BlasHandle::create() {
  if (!handle_) {
    cublasHandle_t handle = nullptr;
    check(cublasCreate(&handle), "cublasCreate");
    std::unique_ptr<cublasContext, Destroy> made(handle);
    // Else a 16-bit product may be summed in 16 bits.
    check(cublasSetMathMode(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION),
          "cublasSetMathMode");
    handle_ = std::move(made);
  }
}

cublasHandle_t BlasHandle::aimed_at(cudaStream_t stream, void* workspace) {
  if (stream != stream_ || workspace != workspace_) {
    // In this order, because setting the stream drops the workspace.
    check(cublasSetStream(handle_.get(), stream), "cublasSetStream");
    check(cublasSetWorkspace(handle_.get(), workspace, workspace_bytes), "cublasSetWorkspace");
    stream_ = stream;
    workspace_ = workspace;
  }
  return handle_.get();
}

void BlasHandle::Destroy::operator()(cublasHandle_t handle) const {
  gpu::check_release(cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS, "cublasDestroy");
}

}  // namespace lazuli::detail::cuda_backend
