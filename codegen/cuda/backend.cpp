#include <lazuli/codegen/cuda/routines.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/core/immortal.hpp>

#include <deque>

namespace lazuli::detail::cuda_backend {
namespace {

struct Contexts {
  Contexts() {
    for (int index = 0; index < gpu::count(); ++index) {
      of_device.emplace_back(Device::gpu(index));
    }
    on_release_caches([] {
      for (Context& context : immortal<Contexts>().of_device) {
        const std::scoped_lock lock(context.mutex);
        gpu::synchronize();  // for the work that was queued with them
        context.kernels.clear();
        context.fft_plans.clear();
        context.workspaces.clear();
        context.side_streams.clear();
      }
    });
  }

  std::deque<Context> of_device;
};

Workspace& workspace_of(const Queue& queue, Context& context) {
  Workspace* known = context.workspaces.find(queue.serial());
  return known != nullptr ? *known
                          : context.workspaces.insert(queue.serial(), Workspace(context.device), 1);
}

// Whatever can run out of memory comes first, while the destination is still whole.
std::pair<std::unique_lock<std::mutex>, Workspace*> reserved_for(const Stretch& stretch,
                                                                 Context& context) {
  Workspace* workspace = nullptr;
  auto lock = context.lock_and_allocate([&] {
    workspace = &workspace_of(Queue::current(context.device), context);
    workspace->fft_plans.clear();
    reserve_for(stretch, context, *workspace);
  });
  return {std::move(lock), workspace};
}

void queue_in_turn(const Stretch& stretch, Context& context) {
  cudaStream_t stream = Queue::current(context.device).lane().stream;
  const auto [lock, workspace] = reserved_for(stretch, context);
  queue(stretch, {context, *workspace, stream, stretch.bindings});
}

// Calls use(call) and returns true, unless the step's kernels are all that it needs.
template <class Use>
bool with_vendor_call(const StepData& step, const Queueing& on, const Use& use) {
  return std::visit(
      [&]<class C>(const C& call) {
        if constexpr (C::on_gpu == OnGpu::never) {
          throw DeviceError("[assign] a plan for the CPU cannot run on a GPU");
        } else if constexpr (C::on_gpu != OnGpu::kernel) {
          if (C::on_gpu == OnGpu::both || on.launches.empty()) {
            use(call);
            return true;
          }
        }
        return false;
      },
      step.call);
}

void run_aside(const StepData& step, const Bindings& bindings, Context& context) {
  const gpu::ProfilerRange range(name_of(step.label.routine));
  const auto& call = std::get<Factorise>(step.call);
  require_full_precision(call.type, context.device);
  context.side_streams.with_one([&](SideStreams::Stream& side) {
    making_room([&] { side.solver.create(context.device); });
    gpu::wait_for(Queue::current(context.device).lane());
    run(call, bindings, side.solver, side.stream.get());
    gpu::wait_for({context.device, side.stream.get()});
  });
}

}  // namespace

void run(const Copy& call, const Queueing& on) {
  gpu::copy({on.context.device, on.stream}, on.bindings.pointer(call.to),
            on.bindings.pointer(call.from), call.size);
}

Context& context_of(Device gpu) {
  return immortal<Contexts>().of_device.at(static_cast<std::size_t>(gpu.index()));
}

bool is_steered_by_the_host(const StepData& step) {
  const auto* call = std::get_if<Factorise>(&step.call);
  return call != nullptr && call->method >= Method::eigh;
}

void reserve_for(const Stretch& stretch, Context& context, Workspace& workspace) {
  for (std::size_t k = 0; k < stretch.steps.size(); ++k) {
    const Queueing on{context, workspace, nullptr, stretch.bindings, stretch.kernels[k]};
    with_vendor_call(stretch.steps[k], on, [&](const auto& call) { reserve(call, on); });
    for (const auto& launch : on.launches) {
      launch->reserve(stretch.bindings, workspace);
    }
  }
}

void queue(const Stretch& stretch, Queueing on) {
  for (std::size_t k = 0; k < stretch.steps.size(); ++k) {
    const gpu::ProfilerRange range(name_of(stretch.steps[k].label.routine));
    on.launches = stretch.kernels[k];
    if (!with_vendor_call(stretch.steps[k], on, [&](const auto& call) { run(call, on); })) {
      for (std::size_t launch = 0; launch < on.launches.size(); ++launch) {
        on.launch(launch);
      }
    }
  }
}

const Machine& machine_of(Device gpu) { return context_of(gpu).machine; }

Loaded load(std::span<const StepData> steps, Device gpu) {
  const gpu::CurrentDevice current(gpu);
  Context& context = context_of(gpu);
  // All go to the compiler at once, so that it has work for every core.
  std::vector<Launch> launches;
  std::vector<std::size_t> step_of;
  for (std::size_t k = 0; k < steps.size(); ++k) {
    std::ranges::move(all_launches_of(steps[k].call, context.machine),
                      std::back_inserter(launches));
    step_of.resize(launches.size(), k);
  }
  const auto kernels = context.kernels.load(launches);
  Loaded loaded(steps.size());
  for (std::size_t n = 0; n < launches.size(); ++n) {
    loaded[step_of[n]].push_back(std::make_shared<const ReadyLaunch>(launches[n], kernels[n]));
  }
  return loaded;
}

Index workspace_bytes(const Call& call, Device gpu) {
  Context& context = context_of(gpu);
  const gpu::CurrentDevice current(gpu);
  if (const auto* sort = std::get_if<Sort>(&call)) {
    return sort_workspace_bytes(*sort);
  }
  SolverHandle* solver = nullptr;
  const auto lock = context.lock_and_allocate([&] {
    solver = &workspace_of(Queue::current(gpu), context).solver;
    solver->create(gpu);
  });
  return solver_workspace_bytes(call, *solver);
}

void reserve(Device gpu, const Stretch& stretch) {
  const gpu::CurrentDevice current(gpu);
  reserved_for(stretch, context_of(gpu));
}

void run(Device gpu, const Stretch& stretch) {
  Context& context = context_of(gpu);
  const gpu::CurrentDevice current(gpu);
  for (Stretch rest = stretch; !rest.steps.empty();) {
    const auto queued = static_cast<std::size_t>(
        std::ranges::find_if(rest.steps, is_steered_by_the_host) - rest.steps.begin());
    if (queued > 0) {
      queue_in_turn({rest.steps.first(queued), rest.kernels, rest.bindings}, context);
    } else {
      run_aside(rest.steps.front(), rest.bindings, context);
    }
    rest.steps = rest.steps.subspan(std::max<std::size_t>(queued, 1));
    rest.kernels = rest.kernels.subspan(std::max<std::size_t>(queued, 1));
  }
}

}  // namespace lazuli::detail::cuda_backend
