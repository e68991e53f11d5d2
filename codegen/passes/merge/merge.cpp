// Finds the steps that can be joined, and moves them together.
#include <lazuli/codegen/passes/merge/splice.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/runs.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// The loop that others could join.
const LoopKernel* open_loop_of(const StepData& step) {
  const auto* sparse = std::get_if<SparseLoop>(&step.call);
  return sparse != nullptr ? &sparse->after : std::get_if<LoopKernel>(&step.call);
}

Index size_of_loop(const StepData& step) {
  const LoopKernel* loop = open_loop_of(step);
  return loop != nullptr ? loop->shape.size() : step.outputs.front().shape().size();
}

// A quick test, which spares most pairs of steps the splicing.
bool may_merge(const StepData& first, const StepData& second) {
  std::size_t instructions = 0;
  bool reduces = false;
  for (const StepData* step : {&first, &second}) {
    const LoopKernel* loop = open_loop_of(*step);
    if (step->stop || (loop == nullptr && !std::holds_alternative<Copy>(step->call))) {
      return false;
    }
    instructions += loop != nullptr ? loop->body.program.size() + loop->finish.program.size() : 1;
    reduces = reduces || (loop != nullptr && loop->reduces());
  }
  return instructions <= most_merged_instructions &&
         (reduces || size_of_loop(first) == size_of_loop(second));
}

// The loops on two blocks of a product would need both at once, and would save only a launch.
bool only_takes_more_memory(const StepData& first, const StepData& second, const StepData& both,
                            const Machine& machine) {
  const Index smaller = std::min(first.largest_temporary(), second.largest_temporary());
  return smaller >= machine.block_bytes / 4 &&
         first.bytes() + second.bytes() - both.bytes() < smaller / 2;
}

// One of the two moves to the other. Returns the first step that may merge now and could not
// before.
std::optional<std::size_t> merge_pair(std::vector<StepData>& steps, std::size_t earlier,
                                      std::size_t later, const Machine& machine) {
  if (!may_merge(steps[earlier], steps[later])) {
    return std::nullopt;
  }
  const auto can_move = [&](std::size_t which) {
    return can_move_past(std::span(steps).subspan(earlier + 1, later - earlier - 1), steps[which]);
  };
  const std::size_t moved = can_move(later) ? later : earlier;
  std::optional<StepData> both = moved == later || can_move(earlier)
                                     ? as_one_step(steps[earlier], steps[later], machine)
                                     : std::nullopt;
  if (!both || only_takes_more_memory(steps[earlier], steps[later], *both, machine)) {
    return std::nullopt;
  }
  // A loop that has only grown gets no new partner.
  const LoopKernel* before = open_loop_of(steps[earlier]);
  const bool has_only_grown =
      moved == later && before != nullptr && before->reduces() == open_loop_of(*both)->reduces();
  steps[earlier + later - moved] = std::move(*both);
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(moved));
  return has_only_grown ? later : earlier;
}

// No two of the steps before the last can be merged. Afterwards that holds for all of them.
void merge_last(std::vector<StepData>& steps, const Machine& machine) {
  for (std::size_t later = steps.size() - 1; later < steps.size();) {
    std::optional<std::size_t> changed;
    for (std::size_t back = 1; !changed && back <= std::min(later, farthest_joined); ++back) {
      changed = merge_pair(steps, later - back, later, machine);
    }
    later = changed.value_or(later + 1);
  }
}

void merge_loops(PlanData& plan) {
  for (StepData& step : std::exchange(plan.steps, {})) {
    plan.steps.push_back(std::move(step));
    merge_last(plan.steps, plan.planning.machine);
  }
}

}  // namespace

void merge(PlanData& plan) {
  if (!plan.planning.allows_gpu_kernels()) {
    return merge_loops(plan);
  }
  for (const auto join : {fuse_members, write_pieces_in_place, fuse_transforms, merge_loops,
                          fuse_small, fuse_lines}) {
    join(plan);
  }
}

}  // namespace lazuli::detail
