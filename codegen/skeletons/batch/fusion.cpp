#include <lazuli/codegen/skeletons/batch/fused_batch.hpp>
#include <lazuli/codegen/skeletons/skeletons.hpp>
#include <lazuli/codegen/steps/conflicts.hpp>

namespace lazuli::detail {
namespace {

// Members that interleave are not.
bool are_apart(const ArrayRef& members) {
  const auto [shape, down, across, batch_stride] = members.strided;
  return (shape.rows - 1) * std::abs(down) + (shape.cols - 1) * std::abs(across) < batch_stride;
}

// A block reads all of its members before it writes any, but knows nothing of other blocks'.
bool is_same_member(const ArrayRef& target, const ArrayRef& other) {
  return (other.coincides_with(target) || (are_apart(target) && are_apart(other))) &&
         member_stride(target) != 0 && other.overlap_with(target) == Overlap::same_start &&
         other.address.offset == 0 &&
         member_stride(other) * size_of(other.type) == member_stride(target) * size_of(target.type);
}

bool is_on_chip(const ArrayRef& target, const ArrayRef& other) {
  return target.address.home == BufferKind::temporary || is_same_batch(target, other);
}

bool factorises_larger_members(const StepData& step) {
  return step.fails_by_member() && step.outputs.front().shape().count > 1 &&
         !batch_work_of(step, largest_fused_member) &&
         batch_work_of(step, largest_factorised_member);
}

class Run {
 public:
  Run(std::vector<StepData>& done, Index largest) : done_(done), largest_(largest) {}

  [[nodiscard]] std::span<const StepData> steps() const { return steps_; }

  bool try_to_add(const StepData& step, const BatchWork& next) {
    const auto allows = [&](const BatchWork& earlier) {
      return (earlier.count() == next.count() || std::min(earlier.count(), next.count()) == 1) &&
             every_overlap(earlier.results, next.inputs, is_on_chip) &&
             every_overlap(earlier.results, next.results, is_same_batch) &&
             every_overlap(next.results, earlier.inputs, is_same_member);
    };
    if (!std::ranges::all_of(work_, allows)) {
      return false;
    }
    work_.push_back(next);
    if (!fused_batch_of(work_, {})) {
      work_.pop_back();
      return false;
    }
    steps_.push_back(step);
    return true;
  }

  void end(std::span<const StepData> later) {
    if (gains()) {
      done_.push_back(fused_batch_of(work_, later).value());
      done_.back().stop = steps_.back().stop;
    } else {
      done_.insert(done_.end(), steps_.begin(), steps_.end());
    }
    steps_.clear();
    work_.clear();
  }

 private:
  [[nodiscard]] bool gains() const {
    if (largest_ > largest_fused_member) {
      return std::ranges::any_of(steps_, factorises_larger_members);
    }
    const auto is_routine = [](const StepData& step) {
      return !std::holds_alternative<LoopKernel>(step.call) &&
             !std::holds_alternative<Copy>(step.call) && step.outputs.front().shape().count > 1;
    };
    const auto is_batch = [](const BatchWork& work) { return work.count() > 1; };
    return std::ranges::any_of(steps_, is_routine) ||
           (steps_.size() > 1 && std::ranges::any_of(work_, is_batch) &&
            !std::ranges::all_of(work_, is_batch));
  }

  std::vector<StepData>& done_;
  Index largest_;
  std::vector<StepData> steps_;
  std::vector<BatchWork> work_;
};

void fuse_members_up_to(Index largest, std::vector<StepData>& steps) {
  std::vector<StepData> done;
  Run run(done, largest);
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const StepData& step = steps[k];
    const std::optional<BatchWork> work = batch_work_of(step, largest);
    if (!work && !step.stop && can_move_past(run.steps(), step)) {
      done.push_back(step);
      continue;
    }
    if (!work || !run.try_to_add(step, *work)) {
      run.end(std::span(steps).subspan(k));
      if (!work || !run.try_to_add(step, *work)) {
        done.push_back(step);
      }
    }
    if (step.stop) {
      run.end(std::span(steps).subspan(k + 1));
    }
  }
  run.end({});
  steps = std::move(done);
}

}  // namespace

void fuse_members(PlanData& plan) {
  if (std::ranges::any_of(plan.steps, factorises_larger_members)) {
    fuse_members_up_to(largest_factorised_member, plan.steps);
  }
  fuse_members_up_to(largest_fused_member, plan.steps);
}

}  // namespace lazuli::detail
