#include <lazuli/codegen/cpu/backend.hpp>

#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/core/memory.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

void run(const Copy& call, const Bindings& bindings) {
  copy_bytes(Device::cpu(), bindings.pointer(call.to), Device::cpu(), bindings.pointer(call.from),
             call.bytes);
}

}  // namespace

Runner prepare(std::vector<StepData> steps) {
  for (const StepData& step : steps) {
    if (const auto* fft = std::get_if<Fft>(&step.call)) {
      check_length(*fft);
    }
  }
  return [steps = std::move(steps)](const Bindings& bindings) {
    for (const StepData& step : steps) {
      std::visit([&](const auto& call) { run(call, bindings); }, step.call);
    }
  };
}

void release_caches() { forget_fft_plans(); }

}  // namespace lazuli::detail::cpu_backend
