#include <lazuli/codegen/target/costs.hpp>

namespace lazuli::detail {

Estimate::Estimate(const Steps& plan, const Machine& machine) : noise(machine.launch_micros / 4) {
  for (const StepData& step : plan.steps) {
    const Cost cost{1, static_cast<double>(step.bytes()), static_cast<double>(step.flops())};
    flops += cost.flops;
    micros += cost.micros_on(machine);
  }
}

}  // namespace lazuli::detail
