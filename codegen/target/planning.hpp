// What a plan is made for, and the plan while it is being made.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/machine.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

enum class Timing : std::uint8_t { now, recorded };

// The settings that change a plan.
struct Planning {
  Kernels kernels = Kernels::fastest;
  Order order = Order::cheapest;
  Checks checks = Checks::immediate;
  Timing timing = Timing::now;
  Precision precision = Precision::full;
  Machine machine = cpu_machine();

  // Whether our kernels for a GPU may stand in for the vendor's routines.
  [[nodiscard]] bool allows_gpu_kernels() const {
    return machine.is_gpu() && kernels == Kernels::fastest;
  }
};

struct PlanData : Steps {
  explicit PlanData(const Planning& made_for) : planning(made_for) {}

  Planning planning;
};

}  // namespace lazuli::detail
