#include <lazuli/codegen/runtime/submit.hpp>

#include <lazuli/codegen/runtime/ranks.hpp>
#include <lazuli/codegen/runtime/recording.hpp>
#include <lazuli/core/caches.hpp>

namespace lazuli::detail {
namespace {

std::shared_ptr<const ReadyPlan> own_plan_that_fits(Job job, Planning planning,
                                                    std::optional<Buffer>& temporaries) {
  std::shared_ptr<const ReadyPlan> plan = ready_plan(job, planning);
  if (plan->may_need_less) {
    try {
      const Attempt attempt;  // which keeps the caches, since there is another way
      temporaries.emplace(plan->device, plan->temporary_bytes);
      return plan;
    } catch (const OutOfMemory&) {
      planning.room = Room::scarce;
      plan = ready_plan(job, planning);
    }
  }
  try {
    temporaries.emplace(plan->device, plan->temporary_bytes);
  } catch (const OutOfMemory&) {
    plan->refuse_temporaries();
  }
  return plan;
}

}  // namespace

Planning current_planning() {
  const Settings& chosen = settings();
  const bool is_recorded = Recording::current() != nullptr;
  return {.kernels = chosen.kernels,
          .order = chosen.order,
          .checks = is_recorded ? Checks::deferred : chosen.checks,
          .timing = is_recorded ? Timing::recorded : Timing::now,
          .precision = chosen.precision};
}

void require_current(Job job) {
  const bool runs_now = Recording::current() == nullptr;
  for_each_argument<Argument>(job, [&](Slot /*slot*/, const Argument& argument) {
    if (const auto* operand = std::get_if<const Region*>(&argument)) {
      runs_now ? (*operand)->require_readable() : (*operand)->require_current();
    } else if (const auto* sparse = std::get_if<const SparseOperand*>(&argument)) {
      (*sparse)->require_current();
    }
  });
  for (const Assignment& assignment : job) {
    assignment.destination->require_current();
  }
}

std::shared_ptr<const ReadyPlan> plan_that_fits(Job job, const Planning& planning,
                                                std::optional<Buffer>& temporaries) {
  const Communicator* group = group_of(job);
  if (group == nullptr) {
    return own_plan_that_fits(job, planning, temporaries);
  }
  require_one_placement(job, *group);
  std::shared_ptr<const ReadyPlan> plan;
  group->on_every_rank_alike([&] {
    plan = own_plan_that_fits(job, planning, temporaries);
    if (!plan->on_gpu.empty() && planning.timing == Timing::now) {
      cuda_backend::reserve(
          plan->device,
          {plan->steps, plan->on_gpu, {job, temporaries.value().data(), plan->temporary_offsets}});
    }
    return hash_of_collectives(*plan, job);
  });
  return plan;
}

void submit(Job job) {
  require_current(job);
  if (Recording* recording = Recording::current()) {
    return recording->add(job, current_planning());
  }
  std::optional<Buffer> temporaries;
  const Planning planning = current_planning();
  const auto plan = plan_that_fits(job, planning, temporaries);
  run_in_step(plan->ranks.group, [&] {
    Index* const log = plan->can_fail ? failure_log_for(plan->device) : nullptr;
    plan->begin(job);
    plan->run({job, temporaries.value().data(), plan->temporary_offsets, log});
    if (plan->ranks.may_fail_alone && planning.checks == Checks::deferred) {
      agree_on_failure(plan->ranks, plan->device, *failure_log_for(plan->device));
    }
  });
  for (const Assignment& assignment : job) {
    assignment.destination->note_written();
  }
}

}  // namespace lazuli::detail
