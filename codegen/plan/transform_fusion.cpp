#include <lazuli/codegen/plan/transform_fusion.hpp>

#include <lazuli/codegen/plan/conflicts.hpp>
#include <lazuli/codegen/plan/passes.hpp>
#include <lazuli/codegen/plan/stage_builder.hpp>
#include <lazuli/codegen/plan/transform.hpp>

namespace lazuli::detail {
namespace {

using Leg = FusedFft::Leg;

// Each adds to the time that the kernel takes to compile.
constexpr std::size_t most_legs = 5;

bool is_framed(const Leg& leg) { return leg.reach.hop != 0; }

// The ways in which a step could go on from columns on chip.
std::vector<std::vector<Leg>> continuations(const StepData& step, const FusedFft& call) {
  if (const auto* later = std::get_if<FusedFft>(&step.call)) {
    const bool fits = later->n == call.n && later->type == call.type &&
                      later->count == call.count && !is_framed(later->legs.front());
    return fits ? std::vector{1, later->legs} : std::vector<std::vector<Leg>>{};
  }
  std::vector<std::vector<Leg>> forms;
  const auto pass = pass_of(step);
  const auto is_triangle = [](const Place& place) { return place.packed || place.held; };
  if (pass && !pass->reduces() && std::ranges::none_of(step.inputs, is_triangle) &&
      std::ranges::none_of(step.outputs, is_triangle)) {
    for (const Pass& form : {*pass, transposed(*pass)}) {
      if (form.shape.cols == call.count) {
        forms.push_back({{form.body, {0, form.shape.rows}}});
      }
    }
  }
  return forms;
}

// The last leg hands its results to the first of these, which may leave out the last rows.
std::optional<FusedFft> continued(FusedFft call, std::vector<Leg> legs) {
  Stage& last = call.legs.back().stage;
  Leg& joint = legs.front();
  const Window read{{joint.reach.end, call.count}};
  if (is_framed(call.legs.back()) || read.shape.rows > call.legs.back().reach.end ||
      call.legs.size() + legs.size() - 1 > most_legs) {
    return std::nullopt;
  }
  for (std::vector<Place>* places : {&last.inputs, &last.outputs}) {
    std::ranges::transform(*places, places->begin(),
                           [&](const Place& place) { return place.part(read); });
  }
  StageBuilder builder(read.shape, last);
  const std::vector<Value> values = builder.append(joint.stage, {});
  joint.stage = builder.stage();
  joint.stage.outputs.erase(joint.stage.outputs.begin());
  joint.stage.results.erase(joint.stage.results.begin());
  if (joint.feed) {
    joint.feed->signal = values[joint.feed->signal];
  }
  call.legs.pop_back();
  call.legs.insert(call.legs.end(), legs.begin(), legs.end());
  return call;
}

// A thread has the same elements in every leg, so it may write over those. But frames overlap.
std::optional<StepData> joined(const StepData& first, const StepData& second) {
  const auto& call = std::get<FusedFft>(first.call);
  for (const std::vector<Leg>& legs : continuations(second, call)) {
    if (const auto whole = continued(call, legs)) {
      StepData step = step_of(*whole);
      const auto excuse = std::ranges::any_of(whole->legs, is_framed) ? never : is_same_element;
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
      step->outputs.front().address.home != Home::temporary) {
    return false;
  }
  const Place& result = step->outputs.front();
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
  const auto is_bare = [](const Leg& leg) {
    return leg.stage.program.size() == 1 && !is_framed(leg);
  };
  const Leg& first = call.legs.front();
  if (call.legs.size() > 2 || !std::ranges::all_of(call.legs, is_bare) ||
      first.stage.inputs.empty() || first.reach.end != call.n) {
    return std::nullopt;
  }
  const Fft plain{first.feed.value().transform,
                  {{call.n, call.count}, Axes::cols},
                  first.stage.inputs.front(),
                  call.legs.back().stage.outputs.front()};
  return plain.to.shape() == plain.signals.given_by(plain.transform) ? step_if_legal(plain)
                                                                     : std::nullopt;
}

}  // namespace

void fuse_transforms(std::vector<StepData>& steps) {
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
