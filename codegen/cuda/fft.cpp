#include <lazuli/codegen/cuda/routines.hpp>

#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <cufftXt.h>

#include <algorithm>

namespace lazuli::detail::cuda_backend {
namespace {

void check_cufft(cufftResult status, const char* call) {
  if (status == CUFFT_ALLOC_FAILED) {
    throw OutOfMemory(text('[', call, "] cuFFT has no room for its plan"));
  }
  if (status != CUFFT_SUCCESS) {
    throw DeviceError(text('[', call, "] cuFFT failed with status ", status));
  }
}

}  // namespace

FftPlan::FftPlan() { check_cufft(cufftCreate(&handle_), "cufftCreate"); }

// Delegates, so that the destructor runs if planning throws.
FftPlan::FftPlan(ElementType type, Index n) : FftPlan() {
  check_cufft(cufftSetAutoAllocation(handle_, 0), "cufftSetAutoAllocation");
  long long length = n;
  check_cufft(
      cufftMakePlanMany64(handle_, 1, &length, nullptr, 1, length, nullptr, 1, length,
                          is_double_precision(type) ? CUFFT_Z2Z : CUFFT_C2C, 1, &work_bytes_),
      "cufftMakePlanMany64");
}

FftPlan::~FftPlan() { gpu::check_release(cufftDestroy(handle_) == CUFFT_SUCCESS, "cufftDestroy"); }

void FftPlan::execute(Direction direction, void* from, void* to, void* work_area,
                      cudaStream_t stream) const {
  check_cufft(cufftSetStream(handle_, stream), "cufftSetStream");
  if (work_bytes_ > 0) {
    check_cufft(cufftSetWorkArea(handle_, work_area), "cufftSetWorkArea");
  }
  const int sign = direction == Direction::forward ? CUFFT_FORWARD : CUFFT_INVERSE;
  check_cufft(cufftXtExec(handle_, from, to, sign), "cufftXtExec");
}

const std::shared_ptr<const FftPlan>& FftPlans::of(ElementType type, Index n) {
  const Index key = is_double_precision(type) ? -n : n;
  if (const auto* known = cache_.find(key)) {
    return *known;
  }
  auto plan = std::make_shared<FftPlan>(type, n);
  // cuFFT does not say how large a plan's tables are; they grow with its work area.
  const auto weight =
      std::max(static_cast<std::size_t>(plan->work_bytes()), most_bytes / most_plans);
  return cache_.insert(key, std::move(plan), weight);
}

void reserve(const Fft& call, Context& context, Workspace& workspace) {
  // A new thread has no CUDA context yet, and cuFFT does not ask for one.
  gpu::check(cudaSetDevice(context.device.index()), "cudaSetDevice");
  workspace.general.reserve(context.fft_plans.of(call.type, call.n)->work_bytes());
}

void run(const Fft& call, const Launch& launch) {
  const auto& plan = launch.context.fft_plans.of(call.type, call.n);
  if (launch.kept_by_graph != nullptr) {
    launch.kept_by_graph->push_back(plan);
  }
  plan->execute(call.direction, launch.bindings.pointer(call.from),
                launch.bindings.pointer(call.to), launch.workspace.general.data(), launch.stream);
}

}  // namespace lazuli::detail::cuda_backend
