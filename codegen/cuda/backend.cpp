#include <lazuli/codegen/cuda/loaded.hpp>

#include <lazuli/codegen/plan/generated.hpp>
#include <lazuli/core/cuda_runtime.hpp>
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

Workspace& workspace_of(const Queue& queue, Context& context) {
  Workspace* known = context.workspaces.find(queue.serial());
  return known != nullptr ? *known
                          : context.workspaces.insert(queue.serial(), Workspace(context.device), 1);
}

}  // namespace

void run(const Copy& call, const Launch& launch) {
  gpu::copy({launch.context.device, launch.stream}, launch.bindings.pointer(call.to),
            launch.bindings.pointer(call.from), call.bytes);
}

void Loaded::reserve_in(Workspace& workspace) const {
  for (const Step& step : steps) {
    std::visit([&](const auto& call) { reserve(call, context, workspace); }, step.call);
  }
}

void Loaded::queue(Launch launch) const {
  for (const Step& step : steps) {
    const gpu::ProfilerRange range(name_of(step.routine));
    launch.kernel = step.kernel.get();
    std::visit([&](const auto& call) { run(call, launch); }, step.call);
  }
}

std::shared_ptr<const Loaded> load(const std::vector<StepData>& steps, Device device) {
  Context& context = immortal<Contexts>().of_device.at(static_cast<std::size_t>(device.index()));
  const gpu::CurrentDevice current(device);
  auto loaded = std::make_shared<Loaded>(Loaded{context, {}});
  for (const StepData& step : steps) {
    const auto text = generated_kernel(step.call);
    loaded->steps.push_back(
        {step.label.routine, step.call, text ? context.kernels.load(*text) : nullptr});
  }
  return loaded;
}

void run(const Loaded& plan, const Bindings& bindings) {
  Context& context = plan.context;
  const Queue& queue = Queue::current(context.device);
  const gpu::CurrentDevice current(context.device);
  const std::scoped_lock lock(context.mutex);
  Workspace& workspace = workspace_of(queue, context);
  // Whatever can run out of memory comes first, while the destination is still whole.
  plan.reserve_in(workspace);
  plan.queue({context, workspace, queue.lane().stream, nullptr, bindings});
}

void release_caches() {
  for (Context& context : immortal<Contexts>().of_device) {
    const std::scoped_lock lock(context.mutex);
    context.kernels.clear();
    context.fft_plans.clear();
    context.workspaces.clear();
  }
}

}  // namespace lazuli::detail::cuda_backend
