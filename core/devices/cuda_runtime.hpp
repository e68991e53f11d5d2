// Checked use of the CUDA runtime. Only compiled sources include this.
#pragma once

#include <lazuli/core/devices/device.hpp>
#include <lazuli/core/element.hpp>

#include <cuda_runtime_api.h>
#include <library_types.h>

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <shared_mutex>

namespace lazuli::detail::gpu {

// Throws OutOfMemory or DeviceError, naming the call.
void check(cudaError_t status, const char* call);

inline cudaDataType data_type(ElementType type) {
  constexpr std::array types{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F,
                             CUDA_C_64F, CUDA_R_16F, CUDA_R_16BF};
  return types.at(static_cast<std::size_t>(type));
}

// For destructors, which cannot throw.
void check_release(bool succeeded, const char* call) noexcept;

// CUDA forbids waiting for a whole GPU while one of its streams is being captured. While this is
// held, synchronize() waits for it first; so its holder must not call that.
[[nodiscard]] std::unique_lock<std::shared_mutex> lock_for_capture();
// For whatever else waits for a whole GPU.
[[nodiscard]] std::shared_lock<std::shared_mutex> lock_against_capture();

// A function of the driver, by way of the runtime, because the library never links the driver.
void* driver_function(const char* name);

struct DestroyStream {
  void operator()(cudaStream_t stream) const;
};
using OwnedStream = std::unique_ptr<CUstream_st, DestroyStream>;

// On the current device. It is in no order with the default stream.
OwnedStream make_unordered_stream();

// Makes a GPU current, then gives the caller's back. A thread that had used none keeps this one,
// because making GPU 0 current would take memory there.
class [[nodiscard]] CurrentDevice {
 public:
  explicit CurrentDevice(Device device);
  CurrentDevice(const CurrentDevice&) = delete;
  CurrentDevice& operator=(const CurrentDevice&) = delete;
  ~CurrentDevice();

 private:
  std::optional<int> previous_;
};

}  // namespace lazuli::detail::gpu
