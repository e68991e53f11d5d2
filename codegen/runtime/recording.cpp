#include <lazuli/codegen/runtime/recording.hpp>

#include <lazuli/core/caches.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <atomic>
#include <deque>

namespace lazuli::detail {
namespace {

std::atomic<RecordingId> recordings_made = 0;

}  // namespace

// A job with its own copy of each number, and its own share of each buffer.
class Recording::Entry {
 public:
  Entry(std::shared_ptr<const ReadyPlan> ready, Job job, std::optional<Region> counter)
      : plan(std::move(ready)), replays(std::move(counter)), job_(job.begin(), job.end()) {
    for (auto& [destination, formula] : job_) {
      destination = &regions_.emplace_back(*destination);
      auto& arguments = arguments_.emplace_back(formula.arguments.begin(), formula.arguments.end());
      for (Argument& argument : arguments) {
        if (auto* region = std::get_if<const Region*>(&argument)) {
          *region = &regions_.emplace_back(**region);
        } else if (auto* sparse = std::get_if<const SparseOperand*>(&argument)) {
          *sparse = &sparse_.emplace_back(**sparse);
        } else if (!std::holds_alternative<Number>(argument)) {
          argument = Number{};  // only planning reads the other kinds
        }
      }
      formula.arguments = arguments;
    }
  }

  [[nodiscard]] Job job() const { return job_; }

  std::shared_ptr<const ReadyPlan> plan;
  std::optional<Region> replays;

 private:
  std::vector<Assignment> job_;
  std::deque<Region> regions_;
  std::deque<SparseOperand> sparse_;
  std::deque<std::vector<Argument>> arguments_;
};

Recording::Recording() : id_(++recordings_made) {}

Recording*& Recording::current() {
  thread_local Recording* innermost = nullptr;
  return innermost;
}

void Recording::add(std::shared_ptr<const ReadyPlan> plan, Job job) {
  for_each_operand(job, [&](Slot /*slot*/, const Region& operand) { read_.push_back(operand); });
  for_each_argument<const SparseOperand*>(
      job, [&](Slot /*slot*/, const SparseOperand* sparse) { sparse_.push_back(*sparse); });
  for (const auto& [destination, formula] : job) {
    written_.push_back(*destination);
    if (destination->is_newer_than(first_buffer_)) {
      made_.emplace_back(*destination).note_unwritten();
    }
  }
  if (plan->steps.empty()) {
    return;
  }
  if (plan->reads_replays() && !replays_) {
    replays_ = Region::zeros({1, 1}, ElementType::index, col_major, plan->device);
  }
  add(std::make_shared<const Entry>(std::move(plan), job, replays_));
}

void Recording::add(const Recording& inner) {
  inner.require_current();
  for (const auto list : {&Recording::read_, &Recording::written_, &Recording::made_}) {
    std::ranges::copy(inner.*list, std::back_inserter(this->*list));
  }
  std::ranges::copy(inner.sparse_, std::back_inserter(sparse_));
  for (const auto& entry : inner.entries_) {
    add(entry);
  }
}

void Recording::add(std::shared_ptr<const Entry> entry) {
  if (!entries_.empty() && entries_.front()->plan->device != entry->plan->device) {
    throw DeviceError(text("[capture] one statement is on ", entries_.front()->plan->device,
                           " and another on ", entry->plan->device,
                           ": a capture keeps to one device"));
  }
  entries_.push_back(std::move(entry));
}

void Recording::fail_at_end(const std::exception_ptr& failure) {
  failure_ = failure_ ? failure_ : failure;
}

void Recording::finish() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  // An array that was made inside may have been resized there, and a replay does the same.
  std::erase_if(read_, std::mem_fn(&Region::is_stale));
  std::erase_if(written_, std::mem_fn(&Region::is_stale));
  std::erase_if(sparse_, std::mem_fn(&SparseOperand::is_stale));
  std::ranges::copy_if(read_, std::back_inserter(inputs_), [&](const Region& operand) {
    return operand.is_unwritten() && std::ranges::none_of(written_, [&](const Region& written) {
             return overlap_of(operand, written) != Overlap::none;
           });
  });
  if (entries_.empty()) {
    return;
  }
  if (replays_) {
    submit_increment(*replays_);
  }
  const Device device = entries_.front()->plan->device;
  const ReadyPlan& neediest = *std::ranges::max(entries_, {}, [](const auto& entry) {
                                 return entry->plan->temporary_bytes;
                               })->plan;
  try {
    temporaries_ = std::make_unique<Buffer>(device, neediest.temporary_bytes);
  } catch (const OutOfMemory&) {
    neediest.refuse_temporaries();
  }
  if (std::ranges::any_of(entries_, [](const auto& entry) { return entry->plan->can_fail; })) {
    log_.emplace(device);
  }
  if (device.is_gpu()) {
    std::vector<cuda_backend::Stretch> runs;
    runs.reserve(entries_.size());
    for (const auto& entry : entries_) {
      runs.push_back({entry->plan->steps, entry->plan->on_gpu, bindings_of(*entry)});
    }
    launch_graph_ = cuda_backend::make_graph(device, runs);
  }
}

Bindings Recording::bindings_of(const Entry& entry) const {
  return {entry.job(), temporaries_->data(), entry.plan->temporary_offsets,
          log_ ? log_->word() : nullptr, entry.replays ? entry.replays->first() : nullptr};
}

void Recording::require_current() const {
  std::ranges::for_each(read_, &Region::require_current);
  std::ranges::for_each(written_, &Region::require_current);
  std::ranges::for_each(sparse_, &SparseOperand::require_current);
}

void Recording::run() const {
  require_current();
  for (const Region& operand : inputs_) {
    operand.require_readable();
  }
  std::ranges::for_each(written_, &Region::note_written);
  std::ranges::for_each(made_, &Region::note_written);
  if (log_) {
    log_->watch();
  }
  if (temporaries_) {
    temporaries_->claim(Access::writable);
  }
  for (const auto& entry : entries_) {
    entry->plan->begin(entry->job());
    if (!launch_graph_) {
      entry->plan->run(bindings_of(*entry));
    }
  }
  if (launch_graph_) {
    launch_graph_();
  }
}

RecordingId current_recording() {
  const Recording* recording = Recording::current();
  return recording != nullptr ? recording->id() : no_recording;
}

Recorder::Recorder()
    : recording_(std::make_shared<Recording>()),
      outer_(std::exchange(Recording::current(), recording_.get())) {}

Recorder::~Recorder() { Recording::current() = outer_; }

std::shared_ptr<const Recording> Recorder::finish() {
  recording_->finish();
  return recording_;
}

void replay(const Recording& recording) {
  if (Recording* outer = Recording::current()) {
    outer->add(recording);
  } else {
    recording.run();
  }
}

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

void submit(Job job) {
  require_current(job);
  Planning planning = current_planning();
  std::shared_ptr<const ReadyPlan> plan = ready_plan(job, planning);
  std::optional<Buffer> temporaries;
  if (plan->has_tiled_product) {
    try {
      const Attempt attempt;  // which keeps the caches, since there is another way
      temporaries.emplace(plan->device, plan->temporary_bytes);
    } catch (const OutOfMemory&) {
      planning.room = Room::scarce;
      plan = ready_plan(job, planning);
    }
  }
  if (Recording* recording = Recording::current()) {
    return recording->add(std::move(plan), job);
  }
  try {
    if (!temporaries) {
      temporaries.emplace(plan->device, plan->temporary_bytes);
    }
  } catch (const OutOfMemory&) {
    plan->refuse_temporaries();
  }
  plan->begin(job);
  plan->run({job, temporaries->data(), plan->temporary_offsets,
             plan->can_fail ? failure_log_for(plan->device) : nullptr});
  for (const Assignment& assignment : job) {
    assignment.destination->note_written();
  }
}

}  // namespace lazuli::detail
