// Hands a checked job to its device, or to the capture that is under way.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>
#include <lazuli/core/buffer.hpp>

namespace lazuli::detail {

// The settings in force.
Planning current_planning();

// Throws if the job has a stale view or formula, or would read an array that has no value yet.
void require_current(Job job);

// The fastest plan whose temporaries fit, and memory for those. Throws if none does.
std::shared_ptr<const ReadyPlan> plan_that_fits(Job job, const Planning& planning,
                                                std::optional<Buffer>& temporaries);

// Runs a job whose arrays are all on one device, or records it inside a capture.
void submit(Job job);

// The statements that the library itself needs. Their arrays are on one device.
void submit_copy(const Region& from, const Region& to);
void submit_clear(const Region& region);
// Of one Index.
void submit_increment(const Region& counter);

}  // namespace lazuli::detail
