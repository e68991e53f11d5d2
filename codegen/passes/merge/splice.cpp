#include <lazuli/codegen/passes/merge/splice.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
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

}  // namespace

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

}  // namespace lazuli::detail
