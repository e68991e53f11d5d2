#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

std::string listed(const std::vector<ArrayRef>& arrays) {
  std::string list;
  for (const ArrayRef& array : arrays) {
    const auto& [kind, slot, offset] = array.address;
    const std::array names{text("dst", slot.assignment),
                           text("slot", slot.assignment, '.', slot.index), text("tmp", slot.index),
                           std::string("positions"), std::string("replays")};
    list += text(' ', names.at(static_cast<std::size_t>(kind)), ':', array.shape());
  }
  return list;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Steps& plan) {
  for (const StepData& step : plan.steps) {
    out << step.label.routine << listed(step.outputs) << " <-" << listed(step.inputs)
        << (step.stop ? ", then a wait\n" : "\n");
  }
  return out;
}

}  // namespace lazuli::detail
