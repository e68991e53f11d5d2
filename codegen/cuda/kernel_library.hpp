// Generated kernels, loaded on a GPU and ready to launch.
#pragma once

#include <lazuli/codegen/skeletons/common/launch.hpp>

#include <cuda_runtime_api.h>

#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace lazuli::detail::cuda_backend {

// 90 for compute capability 9.0.
int architecture_of(Device device);
int attribute_of(Device device, cudaDeviceAttr which);

class Kernel {
 public:
  Kernel(const std::string& cubin, const Launch& launch, Device device);

  void launch(const Grid& size, void** arguments, cudaStream_t stream) const;

 private:
  struct Unload {
    void operator()(cudaLibrary_t library) const;
  };

  std::unique_ptr<std::remove_pointer_t<cudaLibrary_t>, Unload> library_;
  cudaKernel_t function_ = nullptr;
};

// Never evicts: a program's text bounds how many kernels it can ask for.
class KernelLibrary {
 public:
  explicit KernelLibrary(Device device) : device_(device) {}

  // The kernel of each launch. New ones are compiled side by side.
  std::vector<std::shared_ptr<const Kernel>> load(std::span<const Launch> launches);
  void clear();

 private:
  Device device_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Kernel>> by_definition_;
};

}  // namespace lazuli::detail::cuda_backend
