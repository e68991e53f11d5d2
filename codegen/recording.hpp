// Planned statements, kept with everything that they use, to be run again and again.
#pragma once

#include <lazuli/codegen/plan_cache.hpp>
#include <lazuli/codegen/recorder.hpp>
#include <lazuli/core/buffer.hpp>

#include <exception>

namespace lazuli::detail {

class Recording {
 public:
  Recording();

  // Null unless this thread is inside a capture.
  static Recording*& current();

  [[nodiscard]] RecordingId id() const { return id_; }

  void add(std::shared_ptr<const ReadyPlan> plan, Job job);
  void add(const Recording& inner);
  // For a mistake that is found where nothing may throw.
  void fail_at_end(const std::exception_ptr& failure);
  void finish();

  void run() const;

 private:
  class Entry;

  void add(std::shared_ptr<const Entry> entry);
  [[nodiscard]] Bindings bindings_of(const Entry& entry) const;

  RecordingId id_;
  std::vector<std::shared_ptr<const Entry>> entries_;
  std::optional<Region> replays_;  // which moves unseeded random numbers on
  std::exception_ptr failure_;
  FailureLog log_;                       // null unless it has checks
  std::unique_ptr<Buffer> temporaries_;  // the entries take turns
  std::function<void()> launch_graph_;
};

// The settings in force.
Planning current_planning();

// Runs a job whose arrays are all on one device, or records it inside a capture.
void submit(Job job);

}  // namespace lazuli::detail
