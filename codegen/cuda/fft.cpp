#include <lazuli/codegen/cuda/routines.hpp>
#include <lazuli/core/text.hpp>

#include <cufftXt.h>

#include <algorithm>

namespace lazuli::detail::cuda_backend {
namespace {

void check_cufft(cufftResult status, const char* call) {
  // cuFFT reports some of its failed allocations as internal errors.
  if (status == CUFFT_ALLOC_FAILED ||
      (status == CUFFT_INTERNAL_ERROR && has_less_free_than(1 << 30))) {
    throw OutOfMemory(text('[', call, "] cuFFT has no room for its plan"));
  }
  if (status != CUFFT_SUCCESS) {
    throw DeviceError(text('[', call, "] cuFFT failed with status ", status));
  }
}

cufftType type_of(const Fft& call) {
  const bool is_double = is_double_precision(call.type());
  if (call.transform == Transform::from_real) {
    return is_double ? CUFFT_D2Z : CUFFT_R2C;
  }
  if (call.transform == Transform::to_real) {
    return is_double ? CUFFT_Z2D : CUFFT_C2R;
  }
  return is_double ? CUFFT_Z2Z : CUFFT_C2C;
}

FftKey::Steps steps_of(const ArrayRef& ref) {
  const auto [shape, down, across, batch_stride] = ref.strided;
  return {down, shape.cols == 1 ? shape.rows * down : across};
}

// cuFFT does not say. It keeps tables of several times the length only for a chirp transform.
Index table_bytes(const Fft& call) {
  constexpr Index largest_radix = 127;
  const auto bytes_for_length = [&](Index n) {
    return has_no_factor_above(largest_radix, n) ? 0 : 8 * n * size_of(call.type());
  };
  const auto [shape, axes, planes] = call.signals;
  return bytes_for_length(shape.rows) +
         (axes == Axes::both ? bytes_for_length(shape.cols / planes) : 0);
}

}  // namespace

FftKey::FftKey(const Fft& call)
    : type(type_of(call)),
      shape(call.signals.shape),
      axes(call.signals.axes),
      planes(call.signals.planes),
      from(steps_of(call.from)),
      to(steps_of(call.to)) {}

FftPlan::Handle::Handle() { check_cufft(cufftCreate(&handle_), "cufftCreate"); }

FftPlan::Handle::~Handle() {
  gpu::check_release(cufftDestroy(handle_) == CUFFT_SUCCESS, "cufftDestroy");
}

// cuFFT's last dimension varies fastest, and it ignores the steps unless it is given the extents.
FftPlan::FftPlan(const FftKey& key) : key_(key) {
  using Sizes = std::array<long long, 2>;
  const bool is_plane = key.axes == Axes::both;
  const auto [rows, cols, count] = key.shape;
  const Index columns_each = is_plane ? cols / key.planes : 1;
  const auto extents = [&](FftKey::Steps steps) {
    return is_plane ? Sizes{columns_each, steps.between} : Sizes{key.shape.rows};
  };
  Sizes sizes = is_plane ? Sizes{columns_each, rows} : Sizes{rows};
  Sizes from = extents(key.from);
  Sizes to = extents(key.to);
  check_cufft(cufftSetAutoAllocation(handle_.get(), 0), "cufftSetAutoAllocation");
  check_cufft(cufftMakePlanMany64(handle_.get(), is_plane ? 2 : 1, sizes.data(), from.data(),
                                  key.from.within, key.from.between * columns_each, to.data(),
                                  key.to.within, key.to.between * columns_each, key.type,
                                  cols / columns_each, &work_bytes_),
              "cufftMakePlanMany64");
}

void FftPlan::execute(Transform transform, void* from, void* to, void* work_area,
                      cudaStream_t stream) const {
  check_cufft(cufftSetStream(handle_.get(), stream), "cufftSetStream");
  if (work_bytes_ > 0) {
    check_cufft(cufftSetWorkArea(handle_.get(), work_area), "cufftSetWorkArea");
  }
  const int sign = is_inverse(transform) ? CUFFT_INVERSE : CUFFT_FORWARD;
  check_cufft(cufftXtExec(handle_.get(), from, to, sign), "cufftXtExec");
}

std::shared_ptr<const FftPlan> FftPlans::of(const Fft& call) {
  const FftKey key(call);
  if (const auto* known = cache_.find(key)) {
    return *known;
  }
  const auto weight =
      std::max(static_cast<std::size_t>(table_bytes(call)), most_bytes / most_plans);
  return cache_.insert(key, std::make_shared<FftPlan>(key), weight);
}

void reserve(const Fft& call, const Queueing& on) {
  // A new thread has no CUDA context yet, and cuFFT does not ask for one.
  gpu::check(cudaSetDevice(on.context.device.index()), "cudaSetDevice");
  on.workspace.general.reserve(
      on.workspace.fft_plans.emplace_back(on.context.fft_plans.of(call))->work_bytes());
}

void run(const Fft& call, const Queueing& on) {
  const auto& plan = *std::ranges::find(on.workspace.fft_plans, FftKey(call), &FftPlan::key);
  plan->execute(call.transform, on.bindings.pointer(call.from.address),
                on.bindings.pointer(call.to.address), on.workspace.general.data(), on.stream);
}

}  // namespace lazuli::detail::cuda_backend
