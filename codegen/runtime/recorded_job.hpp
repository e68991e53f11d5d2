// Consecutive statements of a capture, which are planned together.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>

#include <deque>

namespace lazuli::detail {

// It has its own copy of each argument, and its own share of each buffer.
class RecordedJob {
 public:
  struct Planned {
    Job job;
    std::shared_ptr<const ReadyPlan> plan;
  };

  explicit RecordedJob(const Planning& planning) : planning_(planning) {}
  RecordedJob(const RecordedJob&) = delete;
  RecordedJob& operator=(const RecordedJob&) = delete;
  ~RecordedJob() = default;

  [[nodiscard]] bool can_take_more(const Planning& planning, Device device) const;
  void append(Job job);
  [[nodiscard]] std::span<Assignment> assignments() { return assignments_; }
  [[nodiscard]] Job job() const { return assignments_; }
  [[nodiscard]] const Planning& planning() const { return planning_; }

  // Makes one plan, or one for each statement if the temporaries of that one do not fit. It then
  // lets go of the transient arrays that no step uses.
  void plan();
  [[nodiscard]] const std::vector<Planned>& planned() const { return planned_; }

  std::optional<Region> replays;  // which moves unseeded random numbers on

 private:
  Argument kept(const Argument& argument);
  void plan_one_by_one();
  void release_unused_arrays();

  Planning planning_;
  std::vector<Assignment> assignments_;
  std::vector<std::size_t> ends_;  // of the jobs that were appended
  std::deque<Region> regions_;
  std::deque<std::vector<Argument>> arguments_;
  std::vector<std::shared_ptr<const void>> other_arguments_;
  std::vector<Planned> planned_;
};

// Marks the assignments to arrays that were made after the buffer with that serial number, are gone
// again, and were used by one job alone. A job that has been planned is left as it is.
void mark_transients(std::span<const std::shared_ptr<RecordedJob>> jobs, std::uint64_t serial);

}  // namespace lazuli::detail
