#include <lazuli/core/cuda_runtime.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/text.hpp>

#include <iostream>

namespace lazuli::detail::gpu {

void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) {
    return;
  }
  // Reported here, so the user's next cudaGetLastError must not find it again.
  static_cast<void>(cudaGetLastError());
  const std::string message = text('[', call, "] ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) {
    throw OutOfMemory(message);
  }
  throw DeviceError(message);
}

void report_failed_release(const char* what) noexcept {
  int device = 0;
  if (cudaGetDevice(&device) != cudaErrorCudartUnloading) {
    std::cerr << "lazuli: a release failed: " << what << '\n';
  }
}

void check_release(bool succeeded, const char* call) noexcept {
  if (!succeeded) {
    static_cast<void>(cudaGetLastError());
    report_failed_release(call);
  }
}

CurrentDevice::CurrentDevice(Device device) : index_(device.index()) {
  check(cudaGetDevice(&previous_), "cudaGetDevice");
  if (previous_ != index_) {
    check(cudaSetDevice(index_), "cudaSetDevice");
  }
}

CurrentDevice::~CurrentDevice() {
  if (previous_ != index_) {
    check_release(cudaSetDevice(previous_) == cudaSuccess, "cudaSetDevice");
  }
}

}  // namespace lazuli::detail::gpu
