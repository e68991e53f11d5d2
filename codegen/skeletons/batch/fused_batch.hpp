// Turns steps on small members into one kernel.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// A step as the kernel sees it. Each array has the shape of a batch.
struct BatchWork {
  FusedBatch::Work work;
  std::vector<ArrayRef> inputs;
  std::vector<ArrayRef> results;
  Index flops;

  [[nodiscard]] Index count() const { return results.front().shape().count; }
};

// Nothing, unless it is work on members of up to so many rows and columns.
std::optional<BatchWork> batch_work_of(const StepData& step, Index largest);

// Temporaries stay on chip unless a `later` step uses them. Nothing, if there is no room.
std::optional<StepData> fused_batch_of(std::span<const BatchWork> run,
                                       std::span<const StepData> later);

// Whether the other array has just the destination's elements, in the same order. A step can then
// take them from the step that has made them.
bool is_same_batch(const ArrayRef& destination, const ArrayRef& other);

}  // namespace lazuli::detail
