// Generated kernels, loaded on a GPU and ready to launch.
#pragma once

#include <lazuli/codegen/kernels/printer.hpp>
#include <lazuli/core/device.hpp>

#include <cuda_runtime_api.h>

#include <cstring>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace lazuli::detail::cuda_backend {

// 90 for compute capability 9.0.
int architecture_of(Device device);

// Reused from launch to launch, so that it stops allocating.
class ArgumentList {
 public:
  void clear() {
    words_.clear();
    starts_.clear();
  }

  template <class T>
  void add(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    const std::size_t start = starts_.emplace_back(words_.size());
    words_.resize(start + (sizeof value + sizeof(Index) - 1) / sizeof(Index));
    std::memcpy(&words_[start], static_cast<const void*>(&value), sizeof value);
  }

  void** pointers();

 private:
  std::vector<Index> words_;
  std::vector<std::size_t> starts_;
  std::vector<void*> pointers_;
};

class Kernel {
 public:
  Kernel(const std::string& cubin, const KernelText& kernel, Device device);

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
