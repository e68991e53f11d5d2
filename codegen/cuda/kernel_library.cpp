#include <lazuli/codegen/cuda/kernel_library.hpp>

#include <lazuli/codegen/cuda/compiler.hpp>
#include <lazuli/core/cuda_runtime.hpp>

namespace lazuli::detail::cuda_backend {

using gpu::check;

namespace {

int architecture_of(Device device) {
  const auto attribute = [&](cudaDeviceAttr which) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, which, device.index()), "cudaDeviceGetAttribute");
    return value;
  };
  return 10 * attribute(cudaDevAttrComputeCapabilityMajor) +
         attribute(cudaDevAttrComputeCapabilityMinor);
}

}  // namespace

void** ArgumentList::pointers() {
  pointers_.clear();
  for (Slot& value : values_) {
    pointers_.push_back(value.data());
  }
  return pointers_.data();
}

Kernel::Kernel(const std::string& cubin, const std::string& name) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  library_.reset(library);
  check(cudaLibraryGetKernel(&function_, library, name.c_str()), "cudaLibraryGetKernel");
}

void Kernel::Unload::operator()(cudaLibrary_t library) const {
  gpu::check_release(cudaLibraryUnload(library) == cudaSuccess, "cudaLibraryUnload");
}

void Kernel::launch(Index blocks, int threads, Index shared_bytes, ArgumentList& arguments,
                    cudaStream_t stream) const {
  check(cudaLaunchKernel(function_, dim3(static_cast<unsigned>(blocks)),
                         dim3(static_cast<unsigned>(threads)), arguments.pointers(),
                         static_cast<std::size_t>(shared_bytes), stream),
        "cudaLaunchKernel");
}

std::shared_ptr<const Kernel> KernelLibrary::load(const KernelText& kernel) {
  const std::scoped_lock lock(mutex_);
  auto& loaded = by_definition_[kernel.definition];
  if (!loaded) {
    const std::string cubin =
        cached_cubin(translation_unit({&kernel, 1}), architecture_of(device_));
    loaded = std::make_shared<Kernel>(cubin, kernel.name);
  }
  return loaded;
}

void KernelLibrary::clear() {
  const std::scoped_lock lock(mutex_);
  by_definition_.clear();
}

}  // namespace lazuli::detail::cuda_backend
