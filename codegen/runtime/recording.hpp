// Planned statements, kept with everything that they use, to be run again and again.
#pragma once

#include <lazuli/codegen/runtime/plan_cache.hpp>
#include <lazuli/codegen/runtime/recorder.hpp>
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
  void require_current() const;
  [[nodiscard]] Bindings bindings_of(const Entry& entry) const;

  RecordingId id_;
  std::vector<std::shared_ptr<const Entry>> entries_;
  std::uint64_t first_buffer_ = Buffer::next_serial();
  // A replay first looks whether any of these is stale.
  std::vector<Region> read_;
  std::vector<Region> written_;
  std::vector<SparseOperand> sparse_;
  std::vector<Region> made_;       // during the capture, so a replay gives them their first values
  std::vector<Region> inputs_;     // that wait for the first replay of another graph
  std::optional<Region> replays_;  // which moves unseeded random numbers on
  std::exception_ptr failure_;
  std::optional<FailureLog> log_;        // if it has checks
  std::unique_ptr<Buffer> temporaries_;  // the entries take turns
  std::function<void()> launch_graph_;
};

// The settings in force.
Planning current_planning();

// Throws if the job has a stale view or formula, or would read an array that has no value yet.
void require_current(Job job);

// Runs a job whose arrays are all on one device, or records it inside a capture.
void submit(Job job);

// The statements that the library itself needs. Their arrays are on one device.
void submit_copy(const Region& from, const Region& to);
void submit_clear(const Region& region);
// Of one Index.
void submit_increment(const Region& counter);

}  // namespace lazuli::detail
