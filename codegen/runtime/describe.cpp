#include <lazuli/codegen/passes/import/shapes.hpp>
#include <lazuli/codegen/runtime/plan_cache.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

std::string name_of(const Address& address, Job job) {
  if (address.home == BufferKind::destination) {
    return job.size() == 1 ? "dst" : text("dst", address.slot.assignment);
  }
  if (address.home == BufferKind::temporary) {
    return text("tmp", address.slot.index);
  }
  int distinct = 0;
  std::string name;
  for_each_argument<Argument>(job, [&](Slot slot, const Argument& argument) {
    if (slot == address.slot) {
      name = text("in", distinct);
    }
    if (const auto* region = std::get_if<const Region*>(&argument)) {
      distinct += first_slot_like(job, **region) == slot ? 1 : 0;
    } else if (const auto* matrix = std::get_if<const SparseOperand*>(&argument)) {
      distinct += first_slot_like(job, **matrix) == slot ? 1 : 0;
    }
  });
  return name;
}

std::vector<Step::Array> arrays_of(const std::vector<ArrayRef>& refs, Job job) {
  std::vector<Step::Array> arrays;
  for (const ArrayRef& ref : refs) {
    if (!ref.is_counter() && ref.address.home != BufferKind::replays) {
      const Shape shape = ref.distinct_shape();
      arrays.push_back({name_of(ref.address, job), shape.rows, shape.cols, shape.count});
    }
  }
  return arrays;
}

}  // namespace

std::string largest_temporary(const PlanData& plan) {
  Index most = 0;
  std::string words;
  const auto consider = [&](std::size_t temporary, const auto&... description) {
    if (plan.temporary_sizes[temporary] > most) {
      most = plan.temporary_sizes[temporary];
      words = text(description...);
    }
  };
  for (const StepData& step : plan.steps) {
    const bool unpacks =
        loop_of(step) && std::ranges::any_of(step.inputs, [](const ArrayRef& input) {
          return input.lookup || input.packed;
        });
    for (const ArrayRef& output : step.outputs) {
      if (output.address.home == BufferKind::temporary && unpacks) {
        consider(output.address.slot.index, "a dense ", output.shape(),
                 " copy of a sparse, banded or packed matrix");
      } else if (output.address.home == BufferKind::temporary) {
        consider(output.address.slot.index, "the ", output.shape(), " result of the step '",
                 step.label.routine, "'");
      }
    }
    if (const auto workspace = step.workspace()) {
      consider(*workspace, "the workspace of the step '", step.label.routine, "'");
    }
  }
  return words;
}

Plan describe(const PlanData& plan, Job job) {
  const Target target = plan.planning.machine.target;
  const bool is_cuda = target == Target::cuda;
  std::vector<Step> steps;
  std::vector<KernelText> kernels;
  for (const StepData& step : plan.steps) {
    steps.push_back(
        {.routine = step.label.routine,
         .provider = std::visit([&](const auto& call) { return call.provider(target); }, step.call),
         .reason = std::string(is_cuda ? step.label.reason : ""),
         .outputs = arrays_of(step.outputs, job),
         .inputs = arrays_of(step.inputs, job),
         .flops = step.flops(),
         .bytes = step.bytes()});
    if (is_cuda) {
      std::ranges::transform(all_launches_of(step.call, plan.planning.machine),
                             std::back_inserter(kernels), &Launch::kernel);
    }
  }
  return {std::move(steps), plan.rewrites, flops_as_written(job), plan.temporary_bytes,
          translation_unit(kernels)};
}

}  // namespace lazuli::detail
