#include <lazuli/codegen/runtime/submit.hpp>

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

// Ranks whose collectives differ would wait for each other for ever, or mix up their arrays.
Index fingerprint_of_collectives(const ReadyPlan& plan) {
  constexpr Index prime = 65'521;
  Index fingerprint = 1;
  for (const StepData& step : plan.steps) {
    if (const auto* call = std::get_if<Collective>(&step.call)) {
      fingerprint =
          (fingerprint * 31 + 2 * call->array.bytes() + static_cast<Index>(call->exchange.kind)) %
          prime;
    }
  }
  return fingerprint;
}

// The planner cannot see that a split array and its local() are the same elements.
void require_one_placement(Job job, const Communicator& group) {
  for_each_region(job, [&](std::size_t /*assignment*/, const Region& one) {
    if (one.split() == nullptr) {
      return;
    }
    if (one.split()->runs.group != &group) {
      throw DeviceError("[split] a statement cannot take the arrays of two groups");
    }
    for_each_region(job, [&](std::size_t /*assignment*/, const Region& other) {
      if (other.split() == nullptr && other.has_buffer_of(one)) {
        throw DeviceError(
            "[split] a statement, a fuse or a capture cannot take both a split array and its "
            "local()");
      }
    });
  });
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
    return fingerprint_of_collectives(*plan);
  });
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
