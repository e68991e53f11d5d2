#include <lazuli/codegen/passes/place/hazards.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

// Whether the step has read all of input `k` that it is about to write over.
bool reads_in_time(const StepData& step, std::size_t k) {
  const auto* loop = std::get_if<LoopKernel>(&step.call);
  if (loop != nullptr && loop->reduces() && k < loop->body.inputs.size()) {
    return loop->reduce_to ==
           ReduceTo::scalar;  // else one result is written while another is summed
  }
  const bool works_in_place = loop != nullptr || std::holds_alternative<Geam>(step.call) ||
                              std::holds_alternative<Fft>(step.call);
  return works_in_place && step.inputs[k].coincides_with(step.outputs.front());
}

bool writes_destination(const StepData& step) {
  return std::ranges::any_of(step.outputs, [](const ArrayRef& output) {
    return output.address.home == BufferKind::destination;
  });
}

}  // namespace

bool overwrites_an_unread_operand(std::span<const StepData> steps, const ArrayRef& destination) {
  bool written = false;
  for (const StepData& step : steps) {
    const bool writes = writes_destination(step);
    for (std::size_t k = 0; k < step.inputs.size(); ++k) {
      const ArrayRef& input = step.inputs[k];
      const bool is_at_risk = input.address.home == BufferKind::operand &&
                              input.overlap_with(destination) != Overlap::none;
      if (is_at_risk && (written || (writes && !reads_in_time(step, k)))) {
        return true;
      }
    }
    written = written || writes;
  }
  return false;
}

bool writes_before_a_check(std::span<const StepData> steps) {
  return std::any_of(std::ranges::find_if(steps, writes_destination), steps.end(),
                     [](const StepData& step) { return std::holds_alternative<Check>(step.call); });
}

}  // namespace lazuli::detail
