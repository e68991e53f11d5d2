#include <lazuli/codegen/cuda/handles.hpp>

#include <lazuli/core/devices/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <bit>

namespace lazuli::detail::cuda_backend {

bool has_less_free_than(std::size_t bytes) {
  std::size_t available = 0;
  std::size_t total = 0;
  gpu::check(cudaMemGetInfo(&available, &total), "cudaMemGetInfo");
  return available < bytes;
}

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

OwnedBlas make_blas_handle() {
  cublasHandle_t handle = nullptr;
  check(cublasCreate(&handle), "cublasCreate");
  return OwnedBlas(handle);
}

void BlasHandle::create(Device gpu) {
  if (!handle_) {
    const cublasMath_t mode =
        environment_forces_tf32(gpu) ? CUBLAS_PEDANTIC_MATH : CUBLAS_DEFAULT_MATH;
    OwnedBlas made = make_blas_handle();
    // Without the second, a 16-bit product may be summed in 16 bits.
    const int modes = mode | CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): cuBLAS's modes combine
    check(cublasSetMathMode(made.get(), static_cast<cublasMath_t>(modes)), "cublasSetMathMode");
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

void DestroyBlas::operator()(cublasHandle_t handle) const {
  const auto lock = gpu::lock_against_capture();  // it waits for the whole device
  gpu::check_release(cublasDestroy(handle) == CUBLAS_STATUS_SUCCESS, "cublasDestroy");
}

void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(text('[', call, "] cuSOLVER could not allocate its memory"));
  }
  if (status != CUSOLVER_STATUS_SUCCESS) {
    throw DeviceError(text('[', call, "] cuSOLVER: status ", static_cast<int>(status)));
  }
}

void require_full_precision(ElementType type, Device gpu) {
  if (!is_double_precision(type) && environment_forces_tf32(gpu)) {
    throw DeviceError(
        "[solve] NVIDIA_TF32_OVERRIDE would make cuSOLVER lose half the digits of a float, and "
        "cuBLAS had read it before lazuli started: unset it");
  }
}

void SolverHandle::create(Device gpu) {
  if (!handle_) {
    environment_forces_tf32(gpu);  // which has to come before the first handle
    cusolverDnHandle_t handle = nullptr;
    const cusolverStatus_t status = cusolverDnCreate(&handle);
    // Where it lacks memory, it reports an internal error.
    check(status == CUSOLVER_STATUS_INTERNAL_ERROR && has_less_free_than(128 << 20)
              ? CUSOLVER_STATUS_ALLOC_FAILED
              : status,
          "cusolverDnCreate");
    handle_.reset(handle);
  }
}

cusolverDnHandle_t SolverHandle::aimed_at(cudaStream_t stream) {
  if (stream != stream_) {
    check(cusolverDnSetStream(handle_.get(), stream), "cusolverDnSetStream");
    stream_ = stream;
  }
  return handle_.get();
}

std::byte* SolverHandle::host_workspace(std::size_t bytes) {
  if (host_blocks_.empty() || host_blocks_.back().size() < bytes) {
    host_blocks_.emplace_back(std::bit_ceil(bytes));
  }
  return host_blocks_.back().data();
}

void SolverHandle::Destroy::operator()(cusolverDnHandle_t handle) const {
  const auto lock = gpu::lock_against_capture();  // it waits for the whole device
  gpu::check_release(cusolverDnDestroy(handle) == CUSOLVER_STATUS_SUCCESS, "cusolverDnDestroy");
}

}  // namespace lazuli::detail::cuda_backend
