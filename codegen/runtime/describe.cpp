#include <lazuli/codegen/runtime/describe.hpp>

#include <lazuli/codegen/front/find_or_append.hpp>
#include <lazuli/codegen/passes/import/shapes.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/loops.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// Numbers the arrays through all the parts of a plan.
class Names {
 public:
  explicit Names(std::span<const PlanOfJob> parts) {
    for (const PlanOfJob& part : parts) {
      assignments_ += part.job.size();
      for_each_argument<Argument>(part.job, [&](Slot /*slot*/, const Argument& argument) {
        if (const auto start = start_of(argument)) {
          operands_.try_emplace(*start, operands_.size());
        }
      });
    }
  }

  [[nodiscard]] std::vector<Step::Array> of(const std::vector<ArrayRef>& refs, Job job) const {
    std::vector<Step::Array> arrays;
    for (const ArrayRef& ref : refs) {
      if (!ref.is_counter() && ref.address.home != BufferKind::replays) {
        const Shape shape = ref.distinct_shape();
        arrays.push_back({of(ref.address, job), shape.rows, shape.cols, shape.count});
      }
    }
    return arrays;
  }

  void pass(const PlanOfJob& part) {
    first_assignment_ += part.job.size();
    first_temporary_ += part.plan.temporary_sizes.size();
  }

 private:
  static std::optional<const void*> start_of(const Argument& argument) {
    if (const auto* region = std::get_if<const Region*>(&argument)) {
      return (*region)->address();
    }
    const auto* sparse = std::get_if<const SparseOperand*>(&argument);
    return sparse != nullptr ? std::optional<const void*>((*sparse)->matrix.get()) : std::nullopt;
  }

  [[nodiscard]] std::string of(const Address& address, Job job) const {
    const auto [assignment, index] = address.slot;
    if (address.home == BufferKind::destination) {
      return assignments_ == 1 ? "dst" : text("dst", first_assignment_ + assignment);
    }
    if (address.home == BufferKind::temporary) {
      return text("tmp", first_temporary_ + index);
    }
    return text("in", operands_.at(start_of(job[assignment].formula.arguments[index]).value()));
  }

  std::map<const void*, std::size_t> operands_;
  std::size_t assignments_ = 0;
  std::size_t first_assignment_ = 0;
  std::size_t first_temporary_ = 0;
};

}  // namespace

Machine machine_for(Target target, Device device) {
  if (target == Target::cpu) {
    return cpu_machine();
  }
  return device.is_gpu() ? cuda_backend::machine_of(device) : nominal_gpu();
}

std::string largest_temporary(const PlanData& plan) {
  Index most = 0;
  std::string words;
  const auto consider = [&](std::size_t temporary, const auto&... description) {
    if (plan.temporary_sizes[temporary] > most) {
      most = plan.temporary_sizes[temporary];
      words = text(description...);
    }
  };
  // These come first, since the step that begins such an array writes only a part of it.
  for (const StepData& step : plan.steps) {
    if (const auto* call = std::get_if<Collective>(&step.call)) {
      for (const auto& [transfer, array] : call->parts) {
        if (transfer.passing == Passing::gather) {
          consider(array.address.slot.index, "all of a split ", array.shape(),
                   " value, which each rank gathers for work that has no split form");
        }
      }
    }
  }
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

Plan describe(std::span<const PlanOfJob> parts) {
  Names names(parts);
  std::vector<Step> steps;
  std::vector<Rewrite> rewrites;
  std::vector<KernelText> kernels;
  double as_written = 0;
  Index temporary_bytes = 0;
  for (const PlanOfJob& part : parts) {
    const auto& [plan, job] = part;
    const Machine& machine = plan.planning.machine;
    for (const StepData& step : plan.steps) {
      steps.push_back(
          {.routine = step.label.routine,
           .provider = std::visit([&](const auto& call) { return call.provider(machine.target); },
                                  step.call),
           .reason = std::string(machine.is_gpu() ? step.label.reason : ""),
           .outputs = names.of(step.outputs, job),
           .inputs = names.of(step.inputs, job),
           .flops = step.flops(),
           .bytes = step.bytes()});
      if (machine.is_gpu()) {
        std::ranges::transform(all_launches_of(step.call, machine), std::back_inserter(kernels),
                               &Launch::kernel);
      }
    }
    for (const Rewrite& rewrite : plan.rewrites) {
      find_or_append(rewrites, rewrite);
    }
    as_written += flops_as_written(job);
    temporary_bytes = std::max(temporary_bytes, plan.temporary_bytes);
    names.pass(part);
  }
  return {std::move(steps), std::move(rewrites), device::Convert<Index>::from(as_written),
          temporary_bytes, translation_unit(kernels)};
}

}  // namespace lazuli::detail
