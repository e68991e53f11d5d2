#include <lazuli/codegen/recording.hpp>

#include <lazuli/codegen/fixed_statements.hpp>
#include <lazuli/core/error.hpp>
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
        } else if (const auto* matrix = std::get_if<const SparseMatrix*>(&argument)) {
          sparse_.push_back((*matrix)->shared_from_this());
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
  std::vector<SharedSparse> sparse_;
  std::deque<std::vector<Argument>> arguments_;
};

Recording::Recording() : id_(++recordings_made) {}

Recording*& Recording::current() {
  thread_local Recording* innermost = nullptr;
  return innermost;
}

void Recording::add(std::shared_ptr<const ReadyPlan> plan, Job job) {
  if (plan->steps.empty()) {
    return;
  }
  if (plan->reads_replays() && !replays_) {
    replays_ = Region::zeros({1, 1}, ElementType::index, col_major, plan->device);
  }
  add(std::make_shared<const Entry>(std::move(plan), job, replays_));
}

void Recording::add(const Recording& inner) {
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
  if (entries_.empty()) {
    return;
  }
  if (replays_) {
    submit_increment(*replays_);
  }
  const Device device = entries_.front()->plan->device;
  Index bytes = 0;
  for (const auto& entry : entries_) {
    bytes = std::max(bytes, entry->plan->temporary_bytes);
  }
  temporaries_ = std::make_unique<Buffer>(device, bytes);
  if (std::ranges::any_of(entries_, [](const auto& entry) { return entry->plan->can_fail; })) {
    log_ = make_failure_log(device);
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
  return {entry.job(), temporaries_->data(), entry.plan->temporary_offsets, log_.get(),
          entry.replays ? entry.replays->first() : nullptr};
}

void Recording::run() const {
  if (log_) {
    watch(log_);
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
          .precision = chosen.precision,
          .vendor = {cuda_backend::workspace_bytes, cuda_backend::find_algorithm,
                     cuda_backend::overruns_shared_factors}};
}

void submit(Job job) {
  std::shared_ptr<const ReadyPlan> plan = ready_plan(job, current_planning());
  if (Recording* recording = Recording::current()) {
    return recording->add(std::move(plan), job);
  }
  const Buffer temporaries(plan->device, plan->temporary_bytes);
  plan->begin(job);
  plan->run({job, temporaries.data(), plan->temporary_offsets,
             plan->can_fail ? failure_log_for(plan->device) : nullptr});
}

}  // namespace lazuli::detail
