#include <lazuli/codegen/cpu/backend.hpp>

#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/plan/check_arguments.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>

#include <cstring>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings) {
  std::memcpy(bindings.pointer(call.to), bindings.pointer(call.from),
              static_cast<std::size_t>(call.bytes));
}

void run(const Check& call, const Bindings& bindings) {
  std::apply(device::judge, arguments_of(call, bindings));
}

void check(const std::vector<StepData>& steps) {
  for (const StepData& step : steps) {
    if (const auto* fft = std::get_if<Fft>(&step.call)) {
      check_length(*fft);
    }
  }
}

void run(std::span<const StepData> steps, const Bindings& bindings) {
  for (const StepData& step : steps) {
    const gpu::ProfilerRange range(name_of(step.label.routine));
    std::visit(
        [&]<class C>(const C& call) {
          if constexpr (GpuOnly<C>) {
            throw DeviceError("[assign] a plan for a GPU cannot run on the CPU");
          } else {
            run(call, bindings);
          }
        },
        step.call);
  }
}

void release_caches() { forget_fft_plans(); }

}  // namespace lazuli::detail::cpu_backend
