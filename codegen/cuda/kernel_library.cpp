#include <lazuli/codegen/cuda/kernel_library.hpp>

#include <lazuli/codegen/cuda/compiler.hpp>
#include <lazuli/core/devices/cuda_runtime.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <cuda.h>

#include <limits>
#include <map>

namespace lazuli::detail::cuda_backend {

using gpu::check;

namespace {

decltype(&cuLaunchKernel) driver_launch() {
  static const auto launch =
      reinterpret_cast<decltype(&cuLaunchKernel)>(gpu::driver_function("cuLaunchKernel"));
  return launch;
}

}  // namespace

int attribute_of(Device device, cudaDeviceAttr which) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, which, device.index()), "cudaDeviceGetAttribute");
  return value;
}

int architecture_of(Device device) {
  return 10 * attribute_of(device, cudaDevAttrComputeCapabilityMajor) +
         attribute_of(device, cudaDevAttrComputeCapabilityMinor);
}

Kernel::Kernel(const std::string& cubin, const Launch& launch, Device device) {
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "cudaLibraryLoadData");
  library_.reset(library);
  check(cudaLibraryGetKernel(&function_, library, launch.kernel.name.c_str()),
        "cudaLibraryGetKernel");
  // A kernel has to ask for much shared memory, and its definition fixes how much it takes.
  if (launch.grid.shared_bytes > 32 << 10) {
    check(
        cudaKernelSetAttributeForDevice(function_, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        static_cast<int>(launch.grid.shared_bytes), device.index()),
        "cudaKernelSetAttributeForDevice");
  }
}

void Kernel::Unload::operator()(cudaLibrary_t library) const {
  try {
    gpu::synchronize();  // its last launch may still be queued
  } catch (const std::exception& error) {
    gpu::report_failed_release(error.what());
  }
  gpu::check_release(cudaLibraryUnload(library) == cudaSuccess, "cudaLibraryUnload");
}

void Kernel::launch(const Grid& size, void** arguments, cudaStream_t stream) const {
  if (size.blocks > std::numeric_limits<int>::max()) {
    throw DeviceError(
        text("[launch] this work needs ", size.blocks, " blocks, past the limit of 2^31 - 1"));
  }
  const auto grid = static_cast<unsigned>(size.blocks);
  const auto block = static_cast<unsigned>(size.threads);
  const auto shared = static_cast<unsigned>(size.shared_bytes);
  // The driver's call takes a tenth less time. It fails in a thread that has no context yet, which
  // the runtime's then gives it; and that one reports any other failure.
  if (driver_launch()(reinterpret_cast<CUfunction>(function_), grid, 1, 1, block, 1, 1, shared,
                      stream, arguments, nullptr) != CUDA_SUCCESS) {
    check(cudaLaunchKernel(function_, grid, block, arguments, shared, stream), "cudaLaunchKernel");
  }
}

std::vector<std::shared_ptr<const Kernel>> KernelLibrary::load(std::span<const Launch> launches) {
  std::map<std::string_view, std::shared_ptr<const Kernel>> found;
  std::vector<const Launch*> missing;
  std::vector<std::string> sources;
  std::unique_lock lock(mutex_);
  for (const Launch& launch : launches) {
    const std::string& definition = launch.kernel.definition;
    if (const auto known = by_definition_.find(definition); known != by_definition_.end()) {
      found.emplace(definition, known->second);
    } else if (found.emplace(definition, nullptr).second) {
      missing.push_back(&launch);
      sources.push_back(translation_unit({&launch.kernel, 1}));
    }
  }
  // Compiling takes seconds, which other threads should not wait for.
  lock.unlock();
  const std::vector<std::string> cubins = cached_cubins(sources, architecture_of(device_));
  lock.lock();
  for (std::size_t k = 0; k < missing.size(); ++k) {
    const std::string& definition = missing[k]->kernel.definition;
    const auto made = std::make_shared<Kernel>(cubins[k], *missing[k], device_);
    found[definition] = by_definition_.emplace(definition, made).first->second;
  }
  std::vector<std::shared_ptr<const Kernel>> kernels;
  std::ranges::transform(launches, std::back_inserter(kernels),
                         [&](const Launch& launch) { return found.at(launch.kernel.definition); });
  return kernels;
}

void KernelLibrary::clear() {
  const std::scoped_lock lock(mutex_);
  by_definition_.clear();
}

}  // namespace lazuli::detail::cuda_backend
