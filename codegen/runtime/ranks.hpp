// Keeps the ranks of a group in step while they run a job, so that none waits for ever.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>

namespace lazuli::detail {

// Throws a DeviceError for a job whose split arrays the planner cannot tell apart.
void require_one_placement(Job job, const Communicator& group);

// It is the same on ranks whose plans fit together.
std::size_t hash_of_collectives(const ReadyPlan& plan, Job job);

// Waits for the device. If any rank's log has a failure, all get that of the first. Returns the
// assignment that this one has reached.
std::size_t agree_on_failure(const RankInfo& ranks, Device device, Index& log,
                             std::size_t assignment = 0);

// Calls run(), which has collectives. Only a failure that all ranks have agreed on may leave it.
void run_in_step(const Communicator* group, const auto& run) {
  try {
    run();
  } catch (const Stopped&) {
    throw;
  } catch (const std::exception& error) {
    if (group != nullptr) {
      group->abandon(error.what());
    }
    throw;
  }
}

}  // namespace lazuli::detail
