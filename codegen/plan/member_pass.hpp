// Turns steps on small members into one kernel.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// A step as the kernel sees it. Each place has the shape of a batch.
struct MemberWork {
  std::variant<Stage, MemberKernel::Product, device::MemberMethod> work;
  std::vector<Place> inputs;
  Place result;
  Index flops;
};

// Nothing, unless it is work on members that are small enough.
std::optional<MemberWork> member_work_of(const StepData& step);

// Temporaries stay on chip unless a `later` step uses them. Nothing, if there is no room.
std::optional<StepData> member_pass_of(std::span<const MemberWork> run,
                                       std::span<const StepData> later);

}  // namespace lazuli::detail
