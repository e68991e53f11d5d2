// Joins a reduction along lines with the loops that use its results on the same elements.
#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/skeletons/lines/members.hpp>
#include <lazuli/codegen/skeletons/lines/phases.hpp>
#include <lazuli/codegen/skeletons/lines/tuning.hpp>
#include <lazuli/codegen/skeletons/loop/stencils.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/steps/runs.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

// A stage on a column, with one element for each line, as a stage on the whole matrix.
Stage spread_over_lines(Stage stage, Shape shape) {
  for (std::vector<ArrayRef>* arrays : {&stage.inputs, &stage.outputs}) {
    for (ArrayRef& array : *arrays) {
      array = array.spread(per_col, shape);
    }
  }
  return stage;
}

bool reduces_lines(const LoopKernel& loop) {
  return loop.reduces() && (loop.reduce_to == ReduceTo::per_col ||
                            (loop.reduce_to == ReduceTo::scalar && loop.shape.cols == 1));
}

// Whether the same reducer can merge its own results.
bool can_be_split(const Accumulator& accumulator) {
  using enum Reducer;
  return std::ranges::count(std::array{sum, min, max, norm}, accumulator.reducer) > 0;
}

// A thread reads its elements before it writes them, but knows nothing of the others'.
bool is_safe(const LineKernel& call) {
  const auto [outputs, inputs, reads_outputs] = call.accesses();
  const auto is_dense = [](const ArrayRef& array) {
    return array.is_plain() || array.is_counter();
  };
  return std::ranges::all_of(outputs, is_dense) && std::ranges::all_of(inputs, is_dense) &&
         every_overlap(outputs, inputs, is_same_element) &&
         every_overlap(outputs, outputs, is_same_element);
}

class JointLines {
 public:
  explicit JointLines(PlanData& plan) : plan_(plan) {}

  bool take(const StepData& step) {
    const std::optional<LoopKernel> loop =
        last_ || step.label.routine == Routine::check ? std::nullopt : loop_in_place_of(step);
    if (!loop || (call_ && !shares_an_array_with(step))) {
      return false;
    }
    return std::ranges::any_of(std::array{*loop, loop->transposed()}, [&](const LoopKernel& form) {
      return take_of_members(form) || take(form);
    });
  }

  std::vector<StepData> steps() && {
    if (passes_ < 2) {
      return {};
    }
    const std::optional<LoopKernel> rest = last_ ? std::optional(split_last()) : std::nullopt;
    std::vector<StepData> joint;
    joint.emplace_back(Label{Routine::reduce, "each line stays on chip while its results are used"},
                       std::move(call_.value()));
    if (rest) {
      joint.emplace_back(Label{Routine::reduce}, *rest);
    }
    return joint;
  }

 private:
  // The last loop, if it reduces across the lines or over all of them.
  struct Last {
    LoopKernel loop;
    std::vector<std::size_t> of_lines = {};  // the accumulators of the lines, for a scalar
  };

  [[nodiscard]] bool shares_an_array_with(const StepData& step) const {
    const Stage& body = call_.value().body;
    const auto is_known = [&](const ArrayRef& input) {
      return !input.is_counter() && input.distinct_shape().size() == call_->shape.size() &&
             std::ranges::count(body.inputs, input.address, &ArrayRef::address) > 0;
    };
    return !every_overlap(body.outputs, step.inputs, never) ||
           std::ranges::any_of(step.inputs, is_known);
  }

  // A loop that uses the results on a batch has the members' own columns, and so has to be
  // transposed.
  bool take_of_members(const LoopKernel& loop) {
    const std::optional<Index> each =
        call_ ? call_->lines_of_a_member : columns_of_each_member(loop);
    const auto takes = [&](const std::optional<LoopKernel>& form) {
      return form && take(*form, each);
    };
    if (!each || (call_ && loop.shape.size() != call_->shape.size())) {
      return false;
    }
    return takes(with_members_loaded(loop, *each)) ||
           (call_ && loop.shape.rows == *each &&
            takes(with_members_loaded(loop, call_->shape.rows, transposing)));
  }

  bool take(const LoopKernel& loop, std::optional<Index> lines_of_a_member = {}) {
    if (!call_ && (!reduces_lines(loop) || loop.shape.rows == 1)) {
      return false;
    }
    LineKernel call =
        call_.value_or(LineKernel{.shape = loop.shape, .lines_of_a_member = lines_of_a_member});
    StageBuilder builder(call.shape, call.body);
    std::optional<Last> last;
    const bool is_a_pass = loop.shape == call.shape;
    if (is_a_pass) {
      last = append_pass(loop, call, builder);
    } else if (!loop.reduces() && loop.shape == Shape{call.shape.cols, 1}) {
      builder.append(spread_over_lines(loop.body, call.shape), {});
    } else {
      return false;
    }
    call.body = builder.stage();
    const bool is_wanted =
        (!last || (!call.lines_of_a_member && pays_to_split(last->loop))) && fits(call);
    const auto variant = is_wanted ? tune(call, plan_.planning.machine) : std::nullopt;
    if (!variant) {
      return false;
    }
    call.variant = *variant;
    call_ = std::move(call);
    last_ = std::move(last);
    passes_ += is_a_pass ? 1 : 0;
    return true;
  }

  static std::optional<Last> append_pass(const LoopKernel& loop, LineKernel& call,
                                         StageBuilder& builder) {
    const std::vector<Value> values = builder.append(loop.body, {});
    std::vector<std::size_t> positions;
    for (Accumulator accumulator : loop.accumulators) {
      for (Value& operand : accumulator.operands) {
        operand = values[operand];
      }
      if (loop.reduce_to == ReduceTo::per_row) {
        call.across.push_back(accumulator);
      } else {
        positions.push_back(find_or_append(call.accumulators, accumulator));
      }
    }
    if (loop.reduces() && !reduces_lines(loop)) {
      return Last{loop, positions};
    }
    builder.append(spread_over_lines(loop.finish, call.shape), positions);
    return std::nullopt;
  }

  [[nodiscard]] bool pays_to_split(const LoopKernel& loop) const {
    Index bytes = 0;
    for (const ArrayRef& input : loop.body.inputs) {
      bytes += input.bytes();
    }
    const Index multiprocessors = plan_.planning.machine.multiprocessors;
    const bool is_large = bytes >= least_bytes_to_reduce_across &&
                          loop.shape.cols >= least_lines_to_reduce_across * multiprocessors;
    // A few terms for each line would be stored only to be read again.
    return std::ranges::all_of(loop.accumulators, can_be_split) &&
           (loop.reduce_to == ReduceTo::per_row ? is_large : loop.shape.rows >= 8);
  }

  static bool fits(const LineKernel& call) {
    const Stage& body = call.body;
    return body.program.size() <= most_merged_instructions &&
           body.inputs.size() + body.outputs.size() <= most_merged_arrays && is_safe(call) &&
           stencils_in(body).empty() && !body.has_pairs();
  }

  // The kernel leaves partial results, and this loop reduces those.
  LoopKernel split_last() {
    LineKernel& call = call_.value();
    auto [rest, of_lines] = last_.value();
    const LineVariant& variant = call.variant;
    rest.shape =
        of_lines.empty()
            ? Shape{call.shape.rows, variant.clusters * variant.teams / variant.teams_in_a_warp()}
            : Shape{call.shape.cols, 1};
    StageBuilder lines(call.shape, call.body);
    StageBuilder terms(rest.shape);
    for (std::size_t k = 0; k < rest.accumulators.size(); ++k) {
      Accumulator& accumulator = rest.accumulators[k];
      accumulator.type = reduced_type(accumulator.reducer, accumulator.type);
      const ArrayRef partials = plan_.temporary(accumulator.type, rest.shape);
      accumulator.operands = {terms.load(partials)};
      if (of_lines.empty()) {
        call.partials.push_back(partials);
      } else {
        lines.store(lines.reduced(of_lines[k], accumulator.type),
                    partials.spread(per_col, call.shape));
      }
    }
    call.body = lines.stage();
    rest.body = terms.stage();
    return rest;
  }

  PlanData& plan_;
  std::optional<LineKernel> call_;
  std::optional<Last> last_;
  int passes_ = 0;  // over the whole matrix, that the steps would have made
};

}  // namespace

void fuse_lines(PlanData& plan) {
  join_runs(plan.steps, [&] { return JointLines(plan); });
}

}  // namespace lazuli::detail
