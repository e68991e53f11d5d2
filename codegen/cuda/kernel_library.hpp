// Generated kernels, loaded on a GPU and ready to launch.
#pragma once

#include <lazuli/codegen/kernels/printer.hpp>
#include <lazuli/core/device.hpp>

#include <cuda_runtime_api.h>

#include <array>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace lazuli::detail::cuda_backend {

// Reused from launch to launch, so that it stops allocating.
class ArgumentList {
 public:
  void clear() { values_.clear(); }

  template <class T>
  void add(const T& value) {
    static_assert(sizeof value <= sizeof(Slot) && std::is_trivially_copyable_v<T>);
    std::memcpy(values_.emplace_back().data(), static_cast<const void*>(&value), sizeof value);
  }

  void** pointers();

 private:
  using Slot = std::array<Index, 3>;

  std::vector<Slot> values_;
  std::vector<void*> pointers_;
};

class Kernel {
 public:
  Kernel(const std::string& cubin, const std::string& name);

  void launch(Index blocks, int threads, Index shared_bytes, ArgumentList& arguments,
              cudaStream_t stream) const;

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

  std::shared_ptr<const Kernel> load(const KernelText& kernel);
  void clear();

 private:
  Device device_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const Kernel>> by_definition_;
};

}  // namespace lazuli::detail::cuda_backend
