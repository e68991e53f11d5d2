#include <lazuli/codegen/runtime/submit.hpp>

#include <lazuli/codegen/runtime/recording.hpp>
#include <lazuli/core/caches.hpp>

namespace lazuli::detail {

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

std::shared_ptr<const ReadyPlan> plan_that_fits(Job job, Planning planning,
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

void submit(Job job) {
  require_current(job);
  if (Recording* recording = Recording::current()) {
    return recording->add(job, current_planning());
  }
  std::optional<Buffer> temporaries;
  const auto plan = plan_that_fits(job, current_planning(), temporaries);
  plan->begin(job);
  plan->run({job, temporaries.value().data(), plan->temporary_offsets,
             plan->can_fail ? failure_log_for(plan->device) : nullptr});
  for (const Assignment& assignment : job) {
    assignment.destination->note_written();
  }
}

}  // namespace lazuli::detail
