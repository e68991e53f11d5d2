#include <lazuli/core/devices/cuda_runtime.hpp>

#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <cuda.h>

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

void* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableLegacyStream),
        "cudaGetDriverEntryPointByVersion");
  if (function == nullptr) {
    throw DeviceError(text("[device] the driver has no ", name));
  }
  return function;
}

void DestroyStream::operator()(cudaStream_t stream) const {
  check_release(cudaStreamDestroy(stream) == cudaSuccess, "cudaStreamDestroy");
}

OwnedStream make_unordered_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
  return OwnedStream(stream);
}

CurrentDevice::CurrentDevice(Device device) {
  int current = 0;
  check(cudaGetDevice(&current), "cudaGetDevice");
  if (current != device.index()) {
    static const auto get_context =
        reinterpret_cast<decltype(&cuCtxGetCurrent)>(driver_function("cuCtxGetCurrent"));
    if (CUcontext context = nullptr; get_context(&context) == CUDA_SUCCESS && context != nullptr) {
      previous_ = current;
    }
    check(cudaSetDevice(device.index()), "cudaSetDevice");
  }
}

CurrentDevice::~CurrentDevice() {
  if (previous_) {
    check_release(cudaSetDevice(*previous_) == cudaSuccess, "cudaSetDevice");
  }
}

}  // namespace lazuli::detail::gpu
