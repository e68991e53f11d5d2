#include <lazuli/codegen/cpu/backend.hpp>

#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/gpu.hpp>

#include <cstring>

namespace lazuli::detail::cpu_backend {

void run(const Copy& call, const Bindings& bindings) {
  std::memcpy(bindings.pointer(call.to), bindings.pointer(call.from),
              static_cast<std::size_t>(call.bytes));
}

void check(const std::vector<StepData>& steps) {
  for (const StepData& step : steps) {
    if (const auto* fft = std::get_if<Fft>(&step.call)) {
      check_length(*fft);
    }
  }
}

void run(const std::vector<StepData>& steps, const Bindings& bindings) {
  for (const StepData& step : steps) {
    const gpu::ProfilerRange range(name_of(step.label.routine));
    std::visit([&](const auto& call) { run(call, bindings); }, step.call);
  }
}

void release_caches() { forget_fft_plans(); }

}  // namespace lazuli::detail::cpu_backend
