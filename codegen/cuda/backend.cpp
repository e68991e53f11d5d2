#include <lazuli/codegen/cuda/backend.hpp>

#include <lazuli/codegen/cuda/routines.hpp>
#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/immortal.hpp>

#include <deque>

namespace lazuli::detail::cuda_backend {
namespace {

struct Contexts {
  Contexts() {
    for (int index = 0; index < gpu::count(); ++index) {
      of_device.emplace_back(Device::gpu(index));
    }
  }

  std::deque<Context> of_device;
};

void run(const Copy& call, const Launch& launch) {
  const Device device = launch.context.device;
  gpu::copy(device, launch.bindings.pointer(call.to), device, launch.bindings.pointer(call.from),
            call.bytes);
}

struct LoadedStep {
  Call call;
  std::shared_ptr<const Kernel> kernel;
};

void run_steps(const std::vector<LoadedStep>& steps, Context& context, const Bindings& bindings) {
  const gpu::CurrentDevice current(context.device);
  const std::scoped_lock lock(context.mutex);
  // Whatever can run out of memory comes first, while the destination is still whole.
  for (const LoadedStep& step : steps) {
    std::visit([&](const auto& call) { reserve(call, context); }, step.call);
  }
  for (const LoadedStep& step : steps) {
    const Launch launch{context, bindings, step.kernel.get()};
    std::visit([&](const auto& call) { run(call, launch); }, step.call);
  }
}

}  // namespace

Runner prepare(std::vector<StepData> steps, Device device) {
  Context& context = immortal<Contexts>().of_device.at(static_cast<std::size_t>(device.index()));
  const gpu::CurrentDevice current(device);
  std::vector<LoadedStep> loaded;
  loaded.reserve(steps.size());
  for (StepData& step : steps) {
    const auto text = generated_kernel(step.call);
    loaded.push_back({std::move(step.call), text ? context.kernels.load(*text) : nullptr});
  }
  return [loaded = std::move(loaded), &context](const Bindings& bindings) {
    run_steps(loaded, context, bindings);
  };
}

void release_caches() {
  for (Context& context : immortal<Contexts>().of_device) {
    const std::scoped_lock lock(context.mutex);
    context.kernels.clear();
    context.fft_plans.clear();
    context.workspace.release();
    context.arrivals.release();
  }
}

}  // namespace lazuli::detail::cuda_backend
