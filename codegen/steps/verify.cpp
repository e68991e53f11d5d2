#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

std::string listed(const std::vector<ArrayRef>& arrays) {
  std::string list;
  for (const ArrayRef& array : arrays) {
    const auto& [kind, slot, offset, sparse] = array.address;
    const std::array names{text("dst", slot.assignment),
                           text("slot", slot.assignment, '.', slot.index), text("tmp", slot.index),
                           std::string("positions"), std::string("replays")};
    list += text(' ', names.at(static_cast<std::size_t>(kind)), ':', array.shape());
  }
  return list;
}

bool fits(const ArrayRef& array, Index size) {
  const auto [shape, down, across, batch_stride] = array.strided;
  const Index last = std::max<Index>((shape.rows - 1) * down, 0) +
                     std::max<Index>((shape.cols - 1) * across, 0) +
                     (shape.count - 1) * batch_stride;
  return array.address.offset + (last + 1) * size_of(array.type) <= size;
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Steps& plan) {
  for (const StepData& step : plan.steps) {
    out << step.label.routine << listed(step.outputs) << " <-" << listed(step.inputs)
        << (step.stop ? ", then a wait\n" : "\n");
  }
  return out;
}

void verify(const Steps& plan) {
  std::vector<bool> is_written(plan.temporary_sizes.size());
  for (const StepData& step : plan.steps) {
    const auto require = [&](bool holds, const char* otherwise) {
      if (!holds) {
        throw Error(text("[plan] internal error: a step '", step.label.routine, "' ", otherwise,
                         " in\n", plan));
      }
    };
    // The frames of a fused transform reach past their sequence, and it keeps to a ValidRange.
    const bool is_bounded = !std::holds_alternative<FusedFft>(step.call);
    for (const std::vector<ArrayRef>* arrays : {&step.outputs, &step.inputs}) {
      for (const ArrayRef& array : *arrays) {
        if (const std::size_t k = array.address.slot.index;
            array.address.home == BufferKind::temporary) {
          is_written[k] = is_written[k] || arrays == &step.outputs;
          require(is_written[k], "reads a temporary that has no value");
          require(!is_bounded || !array.is_plain() || fits(array, plan.temporary_sizes[k]),
                  "goes past the end of a temporary");
        }
      }
    }
  }
}

}  // namespace lazuli::detail
