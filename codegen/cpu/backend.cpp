#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <cstring>
#include <new>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings) {
  std::memcpy(bindings.pointer(call.to), bindings.pointer(call.from),
              static_cast<std::size_t>(call.size));
}

void run(const Collective& call, const Bindings& bindings) {
  if (call.phase != ExchangePhase::finish) {
    call.group->start(
        call.messages([&](const ArrayRef& array) { return bindings.pointer(array); }));
  }
  if (call.phase != ExchangePhase::start) {
    call.group->finish();
  }
}

void run(std::span<const StepData> steps, const Bindings& bindings) {
  const auto run_call = [&]<class C>(const C& call) {
    if constexpr (GpuOnly<C>) {
      throw DeviceError("[assign] a plan for a GPU cannot run on the CPU");
    } else {
      run(call, bindings);
    }
  };
  for (const StepData& step : steps) {
    const gpu::ProfilerRange range(name_of(step.label.routine));
    try {
      std::visit(run_call, step.call);
    } catch (const std::bad_alloc&) {
      throw OutOfMemory(text('[', name_of(step.label.routine),
                             "] the host has no room for the workspace of a ",
                             step.outputs.front().shape(), " result"));
    }
  }
}

}  // namespace lazuli::detail::cpu_backend
