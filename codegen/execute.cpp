#include <lazuli/codegen/execute.hpp>

#include <lazuli/codegen/cpu/backend.hpp>
#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/codegen/plan/describe.hpp>
#include <lazuli/codegen/plan/planner.hpp>
#include <lazuli/codegen/plan_cache.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/gpu.hpp>
#include <lazuli/core/memory.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

void run(const Region& destination, const Formula& formula) {
  const std::shared_ptr<const ReadyPlan> plan = ready_plan(destination, formula);
  const Index bytes = plan->temporary_bytes;
  const auto temporaries = bytes > 0 ? allocate_bytes(destination.device(), bytes) : nullptr;
  plan->runner({destination.first(), formula.arguments, static_cast<std::byte*>(temporaries.get()),
                plan->temporary_offsets});
}

template <Element T>
constexpr ScheduleNode copy_node{.operation = Operation::operand,
                                 .type = element_type_of<T>,
                                 .rank = Rank::matrix,
                                 .flip = {},
                                 .routine = Routine::copy};

void copy_on_one_device(const Region& from, const Region& to) {
  const ScheduleNode* node =
      with_element_type(from.type(), []<class T>(T /*zero*/) { return &copy_node<T>; });
  const Argument operand = &from;
  run(to, {{{node, 1}}, {&operand, 1}, from.extent()});
}

// The array or view that a formula is, if it is nothing more.
const Region* plain_operand(const Formula& formula) {
  const ScheduleNode& node = formula.schedule[formula.schedule.root];
  const bool is_plain =
      node.operation == Operation::operand && !node.flip.transposed && !node.flip.conjugated;
  return is_plain ? std::get<const Region*>(formula.arguments[node.slot]) : nullptr;
}

struct Assignment {
  Device device;
  bool reallocates;
  const Region* transferred;  // the right side, if it is an array on another device
};

Assignment checked(const Region& destination, Freedom freedom, const Formula& formula) {
  const Extent& right = formula.extent;
  if (freedom == Freedom::elements) {
    if (destination.shape() != right.shape) {
      throw ShapeError(text("[assign] ", destination.shape(), " view = ", right.shape,
                            ": a view cannot change its shape"));
    }
    if (overlaps_itself(destination.strided())) {
      throw ShapeError(text("[assign] the ", destination.shape(),
                            " destination has a stride of 0, ",
                            "so its elements share one address"));
    }
  }
  const Device device = freedom == Freedom::shape_and_device ? right.device : destination.device();
  const bool fits_either_device =
      !right.is_tied_to_device || (freedom == Freedom::elements && destination.shape().empty());
  const Region* transferred = nullptr;
  if (right.device != device && !fits_either_device) {
    transferred = plain_operand(formula);
    if (transferred == nullptr) {
      throw DeviceError(text("[assign] the destination is on ", device, " and the expression on ",
                             right.device, ": only an array or a view crosses, so use eval()"));
    }
  }
  return {device, destination.shape() != right.shape || destination.device() != device,
          transferred};
}

}  // namespace

void assign(Region& destination, Freedom freedom, const Formula& formula) {
  const Assignment assignment = checked(destination, freedom, formula);
  const auto write = [&](const Region& target) {
    if (assignment.transferred != nullptr) {
      copy_elements(*assignment.transferred, target);
    } else {
      run(target, formula);
    }
  };
  if (!assignment.reallocates) {
    return write(destination);
  }
  Region result = Region::uninitialised(formula.extent.shape, destination.type(),
                                        destination.layout(), assignment.device);
  write(result);
  destination = std::move(result);
}

Plan explain(const Region& destination, Freedom freedom, const Formula& formula,
             std::optional<Target> target) {
  const Assignment assignment = checked(destination, freedom, formula);
  const Region result = assignment.reallocates
                            ? Region::unallocated(formula.extent.shape, destination.type(),
                                                  destination.layout(), assignment.device)
                            : destination;
  const bool uses_gpu = assignment.device.is_gpu() || assignment.transferred != nullptr;
  return describe(make_plan(result, formula, settings().kernels), formula.arguments,
                  target.value_or(uses_gpu ? Target::cuda : Target::cpu));
}

void copy_elements(const Region& from, const Region& to) {
  if (from.device() == to.device() || to.shape().empty()) {
    return copy_on_one_device(from, to);
  }
  // Only a tight block crosses. Each side gathers or scatters its own elements.
  const auto staging = [&](Device device) {
    return Region::uninitialised(to.shape(), from.type(), to.layout(), device);
  };
  const bool gathers = !is_tight(from.strided(), to.layout());
  const bool scatters = !is_tight(to.strided(), to.layout()) || from.type() != to.type();
  const Region sent = gathers ? staging(from.device()) : from;
  const Region received = scatters ? staging(to.device()) : to;
  if (gathers) {
    copy_on_one_device(from, sent);
  }
  copy_bytes(to.device(), received.first(), from.device(), sent.first(),
             bytes_for(to.shape(), from.type()));
  if (scatters) {
    copy_on_one_device(received, to);
  }
}

Region copy_to(const Region& from, Device device, Layout layout) {
  Region to = Region::uninitialised(from.shape(), from.type(), layout, device);
  copy_elements(from, to);
  return to;
}

}  // namespace lazuli::detail

void lazuli::release_caches() {
  synchronize();
  detail::forget_plans();
  detail::cpu_backend::release_caches();
  detail::cuda_backend::release_caches();
  detail::gpu::release_pooled_memory();
}
