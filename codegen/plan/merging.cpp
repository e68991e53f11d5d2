#include <lazuli/codegen/plan/merging.hpp>

#include <lazuli/codegen/plan/conflicts.hpp>
#include <lazuli/codegen/plan/find_or_append.hpp>
#include <lazuli/codegen/plan/passes.hpp>
#include <lazuli/codegen/plan/stage_builder.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

using Places = std::vector<Place>;

// Each array takes registers, and a kernel that spills them is slower than two.
constexpr std::size_t most_arrays = 24;

// A finish runs after the body. That is too late for the later body, and in time for the earlier
// one's reads only if it waits for all of them.
bool keeps_order(const Pass& earlier, const Pass& later, Keep keep) {
  return every_conflict(earlier.body, later.body, is_same_element) &&
         every_conflict(earlier.finish, later.finish, is_same_element) &&
         every_conflict(earlier.finish, later.body, never) &&
         every_overlap(earlier.body.outputs, later.finish.inputs, never) &&
         every_overlap(earlier.body.outputs, later.finish.outputs, never) &&
         (keep == Keep::nothing || every_overlap(later.finish.outputs, earlier.body.inputs, never));
}

bool is_worth_it(const Pass& pass) {
  const Places& outputs = pass.body.outputs;
  const auto runs_with_the_first = [&](const Place& output) {
    return !output.held && output.grain() == outputs.front().grain();
  };
  const auto is_whole = [](const Place& output) { return !output.held; };
  return std::ranges::all_of(outputs, runs_with_the_first) &&
         std::ranges::all_of(pass.finish.outputs, is_whole) &&
         pass.accumulators.size() <= most_accumulators &&
         pass.body.inputs.size() + outputs.size() <= most_arrays;
}

std::optional<Pass> spliced(const Pass& earlier, const Pass& later) {
  const Keep keep = earlier.reduces() ? earlier.keep : later.keep;
  if (earlier.shape != later.shape || (later.reduces() && later.keep != keep) ||
      !keeps_order(earlier, later, keep)) {
    return std::nullopt;
  }
  StageBuilder body(earlier.shape, earlier.body);
  const std::vector<Value> values = body.append(later.body, {});
  Pass pass{earlier.shape, body.stage(), keep, earlier.accumulators};
  std::vector<std::size_t> positions;
  for (Accumulator accumulator : later.accumulators) {
    for (Value& operand : accumulator.operands) {
      operand = values[operand];
    }
    positions.push_back(find_or_append(pass.accumulators, accumulator));
  }
  StageBuilder finish({pass.result_count(), 1}, earlier.finish);
  finish.append(later.finish, positions);
  pass.finish = finish.stage();
  return is_worth_it(pass) ? std::optional(pass) : std::nullopt;
}

// The ways in which a pass could run in the loops of another.
std::vector<Pass> forms_of(const Pass& pass, const Pass& host) {
  std::vector<Pass> forms{pass, transposed(pass)};
  const Pass column = forms[pass.shape.cols == 1 ? 0 : 1];
  if (host.reduces() && !pass.reduces() && column.shape == Shape{host.result_count(), 1}) {
    forms.push_back({.shape = host.shape, .keep = host.keep, .finish = column.body});
  }
  return forms;
}

std::optional<Pass> merged(const StepData& first, const StepData& second) {
  const auto earlier = pass_of(first);
  const auto later = pass_of(second);
  if (!earlier || !later || first.stop || second.stop) {
    return std::nullopt;
  }
  for (const Pass& form : forms_of(*later, *earlier)) {
    if (auto pass = spliced(*earlier, form)) {
      return pass;
    }
  }
  for (const Pass& form : forms_of(*earlier, *later)) {
    if (auto pass = spliced(form, *later)) {
      return pass;
    }
  }
  return std::nullopt;
}

// One of the two moves to the other.
bool merge(std::vector<StepData>& steps, std::size_t earlier, std::size_t later) {
  const auto can_move = [&](std::size_t which) {
    return can_move_past(std::span(steps).subspan(earlier + 1, later - earlier - 1), steps[which]);
  };
  const std::size_t moved = can_move(later) ? later : earlier;
  auto pass = can_move(moved) ? merged(steps[earlier], steps[later]) : std::nullopt;
  if (!pass) {
    return false;
  }
  const bool checks = steps[earlier].label.routine == Routine::check ||
                      steps[later].label.routine == Routine::check;
  const Routine kind = pass->reduces() ? Routine::reduce : Routine::fused;
  const Label label{checks ? Routine::check : kind};
  steps[earlier + later - moved] = step_of(label, std::move(*pass));
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(moved));
  return true;
}

bool merge_any(std::vector<StepData>& steps) {
  for (std::size_t later = 1; later < steps.size(); ++later) {
    for (std::size_t earlier = later; earlier-- > 0;) {
      if (merge(steps, earlier, later)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

void merge_passes(std::vector<StepData>& steps) {
  while (merge_any(steps)) {
  }
}

}  // namespace lazuli::detail
