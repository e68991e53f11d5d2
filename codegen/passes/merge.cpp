#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/runs.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

using ArrayRefs = std::vector<ArrayRef>;

// A finish runs after the body. That is too late for the later body, and in time for the earlier
// one's reads only if it waits for all of them.
bool keeps_order(const LoopKernel& earlier, const LoopKernel& later, ReduceTo reduce_to) {
  const auto gathers_nothing_of = [](const LoopKernel& reader, const LoopKernel& writer) {
    const ArrayRefs written = writer.accesses().outputs;
    return every_overlap(written, reader.body.tables, never) &&
           every_overlap(written, reader.finish.tables, never);
  };
  return gathers_nothing_of(earlier, later) && gathers_nothing_of(later, earlier) &&
         every_conflict(earlier.body, later.body, is_same_element) &&
         every_conflict(earlier.finish, later.finish, is_same_element) &&
         every_conflict(earlier.finish, later.body, never) &&
         every_overlap(earlier.body.outputs, later.finish.inputs, never) &&
         every_overlap(earlier.body.outputs, later.finish.outputs, never) &&
         (reduce_to == ReduceTo::scalar ||
          every_overlap(later.finish.outputs, earlier.body.inputs, never));
}

// Splicing keeps only the last store to an array. That is wrong if it writes only a triangle.
bool writes_a_triangle(const LoopKernel& loop) {
  const auto is_masked = [](const ArrayRef& output) { return output.write_mask.has_value(); };
  return std::ranges::any_of(loop.body.outputs, is_masked) ||
         std::ranges::any_of(loop.finish.outputs, is_masked);
}

bool is_worth_it(const LoopKernel& loop) {
  const ArrayRefs& outputs = loop.body.outputs;
  const auto runs_with_the_first = [&](const ArrayRef& output) {
    return output.layout() == outputs.front().layout();
  };
  return std::ranges::all_of(outputs, runs_with_the_first) &&
         loop.accumulators.size() <= most_accumulators &&
         loop.body.inputs.size() + outputs.size() <= most_merged_arrays;
}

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

std::optional<LoopKernel> spliced(const LoopKernel& earlier, const LoopKernel& later) {
  const ReduceTo reduce_to = earlier.reduces() ? earlier.reduce_to : later.reduce_to;
  if (earlier.shape != later.shape || (later.reduces() && later.reduce_to != reduce_to) ||
      writes_a_triangle(earlier) || writes_a_triangle(later) ||
      !keeps_order(earlier, later, reduce_to)) {
    return std::nullopt;
  }
  StageBuilder body(earlier.shape, earlier.body);
  const std::vector<Value> values = body.append(later.body, {});
  LoopKernel loop{earlier.shape, body.stage(), reduce_to, earlier.accumulators};
  std::vector<std::size_t> positions;
  for (Accumulator accumulator : later.accumulators) {
    for (Value& operand : accumulator.operands) {
      operand = values[operand];
    }
    positions.push_back(find_or_append(loop.accumulators, accumulator));
  }
  StageBuilder finish({loop.result_count(), 1}, earlier.finish);
  finish.append(later.finish, positions);
  loop.finish = finish.stage();
  return is_worth_it(loop) ? std::optional(loop) : std::nullopt;
}

// The ways in which a loop could run in the loops of another.
std::vector<LoopKernel> forms_of(const LoopKernel& loop, const LoopKernel& host) {
  std::vector<LoopKernel> forms{loop, loop.transposed()};
  const LoopKernel column = forms[loop.shape.cols == 1 ? 0 : 1];
  if (host.reduces() && !loop.reduces() && column.shape == Shape{host.result_count(), 1}) {
    forms.push_back({.shape = host.shape, .reduce_to = host.reduce_to, .finish = column.body});
  }
  return forms;
}

std::optional<LoopKernel> merged(const StepData& first, const StepData& second) {
  const auto earlier = loop_of(first);
  const auto later = loop_of(second);
  if (!earlier || !later) {
    return std::nullopt;
  }
  for (const LoopKernel& form : forms_of(*later, *earlier)) {
    if (auto loop = spliced(*earlier, form)) {
      return loop;
    }
  }
  for (const LoopKernel& form : forms_of(*earlier, *later)) {
    if (auto loop = spliced(form, *later)) {
      return loop;
    }
  }
  return std::nullopt;
}

// A loop over the results of a sparse one goes on from there, row by row.
std::optional<SparseLoop> continued(SparseLoop sparse, const StepData& second) {
  const std::optional<LoopKernel> later = loop_of(second);
  if (!later || later->body.has_pairs() ||
      !every_overlap(second.outputs, sparse.gathered(), never) ||
      (later->reduces() &&
       (later->reduce_to != ReduceTo::scalar || sparse.after.shape.rows == 1))) {
    return std::nullopt;
  }
  for (const LoopKernel& form : forms_of(*later, sparse.after)) {
    if (std::optional<LoopKernel> loop = spliced(sparse.after, form)) {
      sparse.after = std::move(*loop);
      return sparse;
    }
  }
  return std::nullopt;
}

std::optional<StepData> as_one_step(const StepData& first, const StepData& second,
                                    const Machine& machine) {
  if (const auto* sparse = std::get_if<SparseLoop>(&first.call)) {
    std::optional<SparseLoop> both = machine.is_gpu() ? continued(*sparse, second) : std::nullopt;
    return both ? std::optional(StepData(first.label, std::move(*both))) : std::nullopt;
  }
  std::optional<LoopKernel> loop = merged(first, second);
  if (!loop) {
    return std::nullopt;
  }
  const bool checks =
      first.label.routine == Routine::check || second.label.routine == Routine::check;
  const Routine kind = loop->reduces() ? Routine::reduce : Routine::fused;
  return StepData({checks ? Routine::check : kind}, std::move(*loop));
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
