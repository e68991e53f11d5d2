// The card and the libraries that this process has.
#include <lazuli/codegen/cuda/context.hpp>
#include <lazuli/core/text.hpp>

#include <cusolverDn.h>
#include <cusparse.h>

namespace lazuli::detail::cuda_backend {
namespace {

template <class Status>
Toolkit::Version version_of(const char* library, Status (*get)(libraryPropertyType, int*)) {
  const auto part = [&](libraryPropertyType which) {
    int number = 0;
    if (get(which, &number) != Status{}) {
      throw DeviceError(text("[device] ", library, " does not tell its version"));
    }
    return number;
  };
  return {part(MAJOR_VERSION), part(MINOR_VERSION), part(PATCH_LEVEL)};
}

void force_kernel(Machine& machine) {
  const char* value = std::getenv("LAZULI_PRODUCT_KERNEL");
  const std::string_view name = value != nullptr ? value : "";
  if (name == "wide" || name == "narrow") {
    machine.forced_kernel = name == "wide" ? Tiling::Kernel::wide : Tiling::Kernel::narrow;
  } else if (name == "small") {
    machine.forced_kernel = Tiling::Kernel::small;
  } else if (name == "streamed") {
    machine.streams = Streams::wherever_possible;
  } else if (!name.empty()) {
    throw DeviceError(text("[device] LAZULI_PRODUCT_KERNEL is '", name,
                           "': write wide, narrow, small or streamed"));
  }
}

}  // namespace

Machine ask_card(Device gpu) {
  Machine machine = nominal_gpu();
  machine.multiprocessors = attribute_of(gpu, cudaDevAttrMultiProcessorCount);
  machine.shared_bytes = attribute_of(gpu, cudaDevAttrMaxSharedMemoryPerBlockOptin);
  machine.has_warpgroups = architecture_of(gpu) == 90;
  machine.is_fast_in_double = attribute_of(gpu, cudaDevAttrSingleToDoublePrecisionPerfRatio) <= 4;
  force_kernel(machine);
  machine.quirks = quirks_of({architecture_of(gpu), version_of("cuBLAS", cublasGetProperty),
                              version_of("cuSOLVER", cusolverGetProperty),
                              version_of("cuSPARSE", cusparseGetProperty)});
  machine.device = gpu;
  machine.workspace_bytes = workspace_bytes;
  return machine;
}

}  // namespace lazuli::detail::cuda_backend
