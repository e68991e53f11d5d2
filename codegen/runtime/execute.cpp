#include <lazuli/codegen/runtime/execute.hpp>

#include <lazuli/codegen/passes/group/grouper.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/runtime/describe.hpp>
#include <lazuli/codegen/runtime/submit.hpp>
#include <lazuli/codegen/runtime/transfer.hpp>
#include <lazuli/codegen/target/solving.hpp>
#include <lazuli/core/text.hpp>

#include <boost/container/small_vector.hpp>

namespace lazuli::detail {
namespace {

// The array or view that a formula is, if it is nothing more.
const Region* plain_operand(const Formula& formula) {
  const TreeNode& node = formula.tree[formula.tree.root];
  const bool is_plain =
      node.operation == Operation::operand && !node.flip.transposed && !node.flip.conjugated;
  return is_plain ? std::get<const Region*>(formula.arguments[node.slot]) : nullptr;
}

Shape result_shape(const Storage& destination, Shape right) {
  const Region& region = destination.region;
  const Shape shape = destination.resizable == Resizable::shape_and_device
                          ? known("assign", right)
                          : right.completed_by(region.shape());
  if (destination.resizable == Resizable::elements) {
    if (region.shape() != shape) {
      throw ShapeError(
          text("[assign] ", region.shape(), " view = ", right, ": a view cannot change its shape"));
    }
    if (overlaps_itself(region.strided())) {
      throw ShapeError(text("[assign] the ", shape, " destination has a stride of 0, ",
                            "so its elements share one address"));
    }
  }
  return shape;
}

// The right side, if it is an array that has to cross to the device.
const Region* transferred(const Request& request, Device device) {
  const Extent& right = request.formula.extent;
  const Storage& left = *request.destination;
  if (right.affinity != DeviceAffinity::firm || right.device == device ||
      (left.resizable == Resizable::elements && left.region.shape().empty())) {
    return nullptr;
  }
  const Region* operand = plain_operand(request.formula);
  if (operand == nullptr) {
    throw DeviceError(text("[assign] the destination is on ", device, " and the expression on ",
                           right.device, ": only an array or a view crosses, so use eval()"));
  }
  return operand;
}

// An expression keeps the buffer that it was built from, so it would miss the new one.
void require_unused_later(const Storage& resized, Shape shape, std::span<const Request> later) {
  const Region& old = resized.region;
  for (const Request& request : later) {
    bool is_used = request.destination == &resized ||
                   overlap_of(request.destination->region, old) != Overlap::none;
    const Assignment reader{nullptr, request.formula};
    for_each_operand({&reader, 1}, [&](Slot /*slot*/, const Region& operand) {
      const bool may_be_it =
          old.shape().empty() && operand.shape().empty() && operand.type() == old.type();
      is_used = is_used || may_be_it || overlap_of(operand, old) != Overlap::none;
    });
    if (is_used) {
      throw ShapeError(text("[fuse] an array is resized from ", old.shape(), " to ", shape,
                            ", and a later statement uses it: give it its size before the fuse"));
    }
  }
}

// An array that is made from a formula takes its placement, and any other keeps its own.
Device placement_after(const Storage& destination, const Formula& formula, Shape shape) {
  return destination.resizable == Resizable::shape_and_device ? placement_of(formula, shape)
                                                              : destination.region.placement();
}

// Requests that have passed every check, with new buffers for the arrays that change.
class Checked {
 public:
  using Allocate = Region (*)(Shape, ElementType, Layout, Device);

  Checked(std::span<const Request> requests, Allocate allocate) : requests_(requests) {
    replacements_.resize(requests.size());
    for (std::size_t k = 0; k < requests.size(); ++k) {
      const auto& [storage, formula] = requests[k];
      const Region& old = storage->region;
      const Shape shape = result_shape(*storage, formula.extent.shape);
      const Device placement = placement_after(*storage, formula, shape);
      const Device device = placement.split_over(nullptr);
      const bool crosses = transferred(requests[k], device) != nullptr;
      const Region* target = &old;
      if (shape != old.shape() || placement != old.placement()) {
        require_resizable(*storage, shape, device);
        require_unused_later(*storage, shape, requests.subspan(k + 1));
        target = &replacements_[k].emplace(allocate(shape, old.type(), old.layout(), placement));
      }
      job_.push_back({target, formula});
      is_one_job_ = is_one_job_ && !crosses && device == job_.front().destination->device();
      uses_gpu_ = uses_gpu_ || crosses || device.is_gpu();
    }
  }

  [[nodiscard]] Job job() const { return {job_.data(), job_.size()}; }
  [[nodiscard]] bool uses_gpu() const { return uses_gpu_; }

  void carry_out() {
    if (!is_one_job_) {
      return carry_out_one_by_one();
    }
    try {
      submit(job());
    } catch (const Stopped& stop) {
      hand_over(0, stop.assignment);
      throw;
    }
    hand_over(0, requests_.size());
  }

 private:
  static constexpr std::size_t few = 8;  // for which a warm statement does not allocate

  void carry_out_one_by_one() {
    require_current(job());
    for (std::size_t k = 0; k < requests_.size(); ++k) {
      const Region& destination = *job_[k].destination;
      if (const Region* source = transferred(requests_[k], destination.device())) {
        copy_elements(*source, destination);
      } else {
        submit(job().subspan(k, 1));
      }
      hand_over(k, k + 1);
    }
  }

  // Gives the arrays of these assignments their new buffers.
  void hand_over(std::size_t first, std::size_t end) {
    for (std::size_t k = first; k < end; ++k) {
      Storage& storage = *requests_[k].destination;
      if (std::optional<Region>& replacement = replacements_[k]) {
        storage.replace(std::move(*replacement));
      }
      storage.resizable = std::min(storage.resizable, Resizable::shape);
    }
  }

  std::span<const Request> requests_;
  boost::container::small_vector<std::optional<Region>, few> replacements_;
  boost::container::small_vector<Assignment, few> job_;
  bool is_one_job_ = true;
  bool uses_gpu_ = false;
};

Planning planning_for(Device device) {
  Planning planning = current_planning();
  planning.machine = machine_for(device.is_gpu() ? Target::cuda : Target::cpu, device);
  return planning;
}

}  // namespace

void execute(std::span<const Request> requests) {
  Checked(requests, Region::uninitialised).carry_out();
}

Device placement_of(const Formula& formula, Shape shape) {
  const TreeNode& root = formula.tree[formula.tree.root];
  const Region planned = Region::unallocated(shape, root.type, col_major, Device::cpu());
  const Assignment assignment{&planned, formula};
  const Communicator* group = group_of({&assignment, 1});
  const bool is_split = group != nullptr && has_split_result(assignment);
  return placement_for(root.rank, formula.extent.home().split_over(is_split ? group : nullptr));
}

bool qr_forms_q(Shape shape, ElementType type, Device device) {
  return device.group() != nullptr
             ? shape.rows >= shape.cols
             : has_own_factorisation(Method::qr, type, shape, planning_for(device));
}

bool keeps_dense_factors(Method method, ElementType type, Index order, Index below, Index above,
                         Device gpu) {
  const Planning planning = planning_for(gpu);
  const ArrayRef x = new_array(type, {order, 1});
  SolveByPartitions call{{},  {method, Cause::indefinite, planning.checks},
                         {x}, {order, order, below, above},
                         {},  Diag::stored};
  call.x = x;
  tune(call, planning.machine);
  return !beats_dense_substitution(call, planning);
}

Plan explain(std::span<const Request> requests, std::optional<Target> target) {
  const Checked checked(requests, Region::unallocated);
  Planning planning = current_planning();
  planning.machine = machine_for(target.value_or(checked.uses_gpu() ? Target::cuda : Target::cpu),
                                 checked.job().front().destination->device());
  return describe({{PlanOfJob{make_plan(checked.job(), planning), checked.job()}}});
}

}  // namespace lazuli::detail
