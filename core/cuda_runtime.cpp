#include <lazuli/core/cuda_runtime.hpp>

#include <lazuli/core/error.hpp>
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

void check_release(bool succeeded, const char* call) noexcept {
  int device = 0;
  if (!succeeded && cudaGetDevice(&device) != cudaErrorCudartUnloading) {
    std::cerr << "lazuli: " << call << " failed: " << cudaGetErrorString(cudaGetLastError())
              << '\n';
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
