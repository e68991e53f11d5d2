#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/conflicts.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {
namespace {

using Phase = FusedFft::Phase;

bool is_framed(const Phase& phase) { return phase.range.hop != 0; }

// The ways in which a step could go on from columns on chip.
std::vector<std::vector<Phase>> continuations(const StepData& step, const FusedFft& call) {
  if (const auto* later = std::get_if<FusedFft>(&step.call)) {
    const bool fits = later->n == call.n && later->type == call.type &&
                      later->count == call.count && !is_framed(later->phases.front());
    return fits ? std::vector{1, later->phases} : std::vector<std::vector<Phase>>{};
  }
  std::vector<std::vector<Phase>> forms;
  const auto loop = loop_of(step);
  const auto is_triangle = [](const ArrayRef& ref) { return ref.packed || ref.write_mask; };
  if (loop && !loop->reduces() && std::ranges::none_of(step.inputs, is_triangle) &&
      std::ranges::none_of(step.outputs, is_triangle)) {
    for (const LoopKernel& form : {*loop, loop->transposed()}) {
      if (form.shape.cols == call.count) {
        forms.push_back({{form.body, {0, form.shape.rows}}});
      }
    }
  }
  return forms;
}

// The last phase hands its results to the first of these, which may leave out the last rows.
std::optional<FusedFft> continued(FusedFft call, std::vector<Phase> phases) {
  Stage& last = call.phases.back().stage;
  Phase& joint = phases.front();
  const Window read{{joint.range.end, call.count}};
  if (is_framed(call.phases.back()) || read.shape.rows > call.phases.back().range.end ||
      call.phases.size() + phases.size() - 1 > most_fft_phases) {
    return std::nullopt;
  }
  for (std::vector<ArrayRef>* refs : {&last.inputs, &last.outputs}) {
    std::ranges::transform(*refs, refs->begin(),
                           [&](const ArrayRef& ref) { return ref.part(read); });
  }
  StageBuilder builder(read.shape, last);
  const std::vector<Value> values = builder.append(joint.stage, {});
  joint.stage = builder.stage();
  joint.stage.outputs.erase(joint.stage.outputs.begin());
  joint.stage.results.erase(joint.stage.results.begin());
  if (joint.input) {
    joint.input->signal = values[joint.input->signal];
  }
  call.phases.pop_back();
  call.phases.insert(call.phases.end(), phases.begin(), phases.end());
  return call;
}

// A thread has the same elements in every phase, so it may write over those. But frames overlap.
std::optional<StepData> joined(const StepData& first, const StepData& second) {
  const auto& call = std::get<FusedFft>(first.call);
  for (const std::vector<Phase>& phases : continuations(second, call)) {
    if (const auto whole = continued(call, phases)) {
      StepData step(fused_fft_label, *whole);
      const auto excuse = std::ranges::any_of(whole->phases, is_framed) ? never : is_same_element;
      if (!mentions(step.inputs, first.outputs.front()) &&
          every_overlap(step.outputs, step.inputs, excuse)) {
        return step;
      }
    }
  }
  return std::nullopt;
}

// The step moves down to its reader.
bool join_reader(std::vector<StepData>& steps, std::vector<StepData>::iterator step) {
  if (!std::holds_alternative<FusedFft>(step->call) ||
      step->outputs.front().address.home != BufferKind::temporary) {
    return false;
  }
  const ArrayRef& result = step->outputs.front();
  const auto uses_result = [&](const StepData& other) { return uses(other, result); };
  const auto reader = std::find_if(step + 1, steps.end(), uses_result);
  if (reader == steps.end() || std::ranges::count_if(steps, uses_result) != 2 ||
      mentions(reader->outputs, result) || !can_move_past({step + 1, reader}, *step)) {
    return false;
  }
  auto both = joined(*step, *reader);
  if (both) {
    both->stop = reader->stop;
    *reader = std::move(*both);
  }
  return both.has_value();
}

// cuFFT does that at the speed of memory, with nothing to compile.
std::optional<StepData> as_library_call(const FusedFft& call) {
  const auto is_bare = [](const Phase& phase) {
    return phase.stage.program.size() == 1 && !is_framed(phase);
  };
  const Phase& first = call.phases.front();
  if (call.phases.size() > 2 || !std::ranges::all_of(call.phases, is_bare) ||
      first.stage.inputs.empty() || first.range.end != call.n) {
    return std::nullopt;
  }
  const Fft plain{first.input.value().transform,
                  {{call.n, call.count}, Axes::cols},
                  first.stage.inputs.front(),
                  call.phases.back().stage.outputs.front()};
  const bool suits =
      plain.to.shape() == plain.signals.given_by(plain.transform) && suits_library(plain);
  return suits ? std::optional(StepData({Routine::fft}, plain)) : std::nullopt;
}

}  // namespace

void fuse_transforms(PlanData& plan) {
  std::vector<StepData>& steps = plan.steps;
  for (auto step = steps.begin(); step != steps.end();) {
    step = join_reader(steps, step) ? steps.erase(step) : step + 1;
  }
  for (StepData& step : steps) {
    const auto* call = std::get_if<FusedFft>(&step.call);
    if (auto plain = call != nullptr ? as_library_call(*call) : std::nullopt) {
      plain->stop = step.stop;
      step = std::move(*plain);
    }
  }
}

}  // namespace lazuli::detail
