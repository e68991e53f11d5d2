#include <lazuli/codegen/plan/hazards.hpp>

namespace lazuli::detail {
namespace {

bool works_in_place(const Call& call) {
  return std::holds_alternative<Pass>(call) || std::holds_alternative<Geam>(call) ||
         std::holds_alternative<Fft>(call);
}

}  // namespace

bool overwrites_an_unread_operand(const PlanData& plan) {
  bool written = false;
  for (const StepData& step : plan.steps) {
    const bool writes = step.output.address.home == Home::destination;
    for (const Place& input : step.inputs) {
      const bool in_step = works_in_place(step.call) && input.coincides_with(step.output);
      if (input.overlap != Overlap::none && (written || (writes && !in_step))) {
        return true;
      }
    }
    written = written || writes;
  }
  return false;
}

}  // namespace lazuli::detail
