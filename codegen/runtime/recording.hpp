// Statements that are kept with everything that they use, to be run again and again.
#pragma once

#include <lazuli/codegen/runtime/recorded_job.hpp>
#include <lazuli/codegen/runtime/recorder.hpp>
#include <lazuli/codegen/runtime/repetition.hpp>

#include <exception>
#include <mutex>

namespace lazuli::detail {

class Recording {
 public:
  Recording();

  // Null unless this thread is inside a capture.
  static Recording*& current();

  [[nodiscard]] RecordingId id() const { return id_; }

  void add(Job job, const Planning& planning);
  void add(const Recording& inner);
  void bar_forwarding();
  // For a mistake that is found where nothing may throw.
  void fail_at_end(const std::exception_ptr& failure);
  // Plans the statements.
  void finish();

  void run(Index times) const;
  [[nodiscard]] Plan explain(std::optional<Target> target) const;
  [[nodiscard]] const Communicator* group() const;

 private:
  void keep_to(Device device);
  void plan_jobs();
  void list_arrays();
  void prepare_runs();
  void queue(Index times) const;
  void queue_each(Index times) const;
  void require_current() const;

  RecordingId id_;
  std::uint64_t first_buffer_ = Buffer::next_serial();
  std::optional<Device> device_;
  // A new one begins where the settings change, and on both sides of another graph's.
  std::vector<std::shared_ptr<RecordedJob>> jobs_;
  std::exception_ptr failure_;

  // A replay first looks whether any of these is stale.
  std::vector<const Region*> arrays_;
  std::vector<const SparseOperand*> sparse_;
  std::vector<const Region*> inputs_;  // that wait for the first replay of another graph

  std::vector<BoundPlan> runs_;
  RankInfo ranks_;
  std::optional<FailureLog> log_;        // if it has checks
  std::unique_ptr<Buffer> temporaries_;  // the runs take turns
  std::function<void(Index times)> launch_graph_;
  mutable std::mutex repeating_;
  mutable std::optional<Repetition> repetition_;  // once there have been many replays in a row
};

}  // namespace lazuli::detail
