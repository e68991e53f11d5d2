// A warm statement finds its plan here, without allocating.
#pragma once

#include <lazuli/codegen/cuda/backend.hpp>

#include <string>

namespace lazuli::detail {

struct ReadyPlan {
  Device device;
  std::vector<StepData> steps;
  std::shared_ptr<const cuda_backend::Loaded> on_gpu;  // null on the CPU, and without steps
  std::vector<Index> temporary_offsets;
  Index temporary_bytes;
  std::string log;  // empty unless LAZULI_LOG asks for it

  [[nodiscard]] bool reads_replays() const;
  // Comes before each run, alone or in a graph: logs it, and orders it after other streams' work.
  void begin(Job job) const;
  void run(const Bindings& bindings) const;
};

// Plans and compiles on a miss.
std::shared_ptr<const ReadyPlan> ready_plan(Job job, Planning planning);

void forget_plans();

}  // namespace lazuli::detail
