// Whether two pieces of work touch the same memory, so that their order matters.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

#include <algorithm>

namespace lazuli::detail {

// Whether each array that overlaps one of the written ones is excused.
template <class Excuse>
bool every_overlap(const std::vector<ArrayRef>& written, const std::vector<ArrayRef>& others,
                   const Excuse& excuse) {
  return std::ranges::all_of(written, [&](const ArrayRef& target) {
    return std::ranges::all_of(others, [&](const ArrayRef& other) {
      return other.overlap_with(target) == Overlap::none || excuse(target, other);
    });
  });
}

// For two steps or two stages.
template <class Work, class Excuse>
bool every_conflict(const Work& a, const Work& b, const Excuse& excuse) {
  return every_overlap(a.outputs, b.inputs, excuse) &&
         every_overlap(a.outputs, b.outputs, excuse) && every_overlap(b.outputs, a.inputs, excuse);
}

inline bool never(const ArrayRef& /*target*/, const ArrayRef& /*other*/) { return false; }

inline bool is_same_element(const ArrayRef& target, const ArrayRef& other) {
  return other.coincides_with(target);
}

inline bool mentions(const std::vector<ArrayRef>& refs, const ArrayRef& temporary) {
  return std::ranges::any_of(
      refs, [&](const ArrayRef& ref) { return ref.overlap_with(temporary) != Overlap::none; });
}

inline bool uses(const StepData& step, const ArrayRef& temporary) {
  return mentions(step.inputs, temporary) || mentions(step.outputs, temporary);
}

// Whether a step has nothing to do with these, and none of them can end the job. One that runs
// during a transfer stays there.
inline bool can_move_past(std::span<const StepData> others, const StepData& step) {
  return std::ranges::all_of(others, [&](const StepData& other) {
    const auto* collective = std::get_if<Collective>(&other.call);
    return !other.stop && (collective == nullptr || collective->phase == ExchangePhase::whole) &&
           every_conflict(other, step, never);
  });
}

}  // namespace lazuli::detail
