#include <lazuli/codegen/runtime/recording.hpp>

#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/runtime/describe.hpp>
#include <lazuli/codegen/runtime/ranks.hpp>
#include <lazuli/codegen/runtime/submit.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <atomic>

namespace lazuli::detail {
namespace {

std::atomic<RecordingId> recordings_made = 0;

bool reads_replays(const RecordedJob& recorded) {
  return std::ranges::any_of(recorded.planned(),
                             [](const auto& planned) { return planned.plan->reads_replays(); });
}

}  // namespace

Recording::Recording() : id_(++recordings_made) {}

Recording*& Recording::current() {
  thread_local Recording* innermost = nullptr;
  return innermost;
}

void Recording::add(Job job, const Planning& planning) {
  const auto is_empty = [](const Assignment& one) { return one.destination->shape().empty(); };
  const Device device = job.front().destination->device();
  if (!std::ranges::all_of(job, is_empty)) {
    keep_to(device);
  }
  if (jobs_.empty() || !jobs_.back()->can_take_more(planning, device)) {
    jobs_.push_back(std::make_shared<RecordedJob>(planning));
  }
  jobs_.back()->append(job);
  for (const Assignment& assignment : job) {
    if (assignment.destination->is_newer_than(first_buffer_)) {
      assignment.destination->note_unwritten();
    }
  }
}

void Recording::add(const Recording& inner) {
  inner.require_current();
  if (inner.device_) {
    keep_to(*inner.device_);
  }
  std::ranges::copy(inner.jobs_, std::back_inserter(jobs_));
}

void Recording::keep_to(Device device) {
  if (device_ && device_ != device) {
    throw DeviceError(text("[capture] one statement is on ", *device_, " and another on ", device,
                           ": a capture keeps to one device"));
  }
  device_ = device;
}

void Recording::bar_forwarding() {
  jobs_.back()->assignments().back().forwarding = Forwarding::barred;
}

void Recording::fail_at_end(const std::exception_ptr& failure) {
  failure_ = failure_ ? failure_ : failure;
}

void Recording::finish() {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
  if (!jobs_.empty()) {
    plan_jobs();
    list_arrays();
    group() != nullptr ? group()->on_every_rank([&] { prepare_runs(); }) : prepare_runs();
  }
}

void Recording::plan_jobs() {
  mark_transients(jobs_, first_buffer_);
  std::optional<Region> replays;
  for (const auto& recorded : jobs_) {
    if (!recorded->planned().empty()) {
      continue;  // it is another graph's
    }
    recorded->plan();
    if (!replays && reads_replays(*recorded)) {
      replays = Region::zeros({1, 1}, ElementType::index, col_major, device_.value());
    }
    recorded->replays = replays;
  }
  if (replays) {
    submit_increment(*replays);
    jobs_.back()->plan();
  }
}

// An array that was made inside may have been resized there. It is stale already, and a replay does
// the same.
void Recording::list_arrays() {
  std::vector<const Region*> read;
  for (const auto& recorded : jobs_) {
    for_each_operand(recorded->job(),
                     [&](Slot /*slot*/, const Region& operand) { read.push_back(&operand); });
    for_each_argument<const SparseOperand*>(
        recorded->job(),
        [&](Slot /*slot*/, const SparseOperand* sparse) { sparse_.push_back(sparse); });
    std::ranges::transform(recorded->job(), std::back_inserter(arrays_), &Assignment::destination);
  }
  std::erase_if(read, std::mem_fn(&Region::is_stale));
  std::ranges::copy_if(read, std::back_inserter(inputs_), [&](const Region* operand) {
    return operand->is_unwritten() && std::ranges::none_of(arrays_, [&](const Region* written) {
             return overlap_of(*operand, *written) != Overlap::none;
           });
  });
  std::erase_if(arrays_, std::mem_fn(&Region::is_stale));
  std::ranges::copy(read, std::back_inserter(arrays_));
  std::erase_if(sparse_, std::mem_fn(&SparseOperand::is_stale));
}

void Recording::prepare_runs() {
  const Device device = device_.value_or(Device::cpu());
  for (const auto& recorded : jobs_) {
    std::byte* replays = recorded->replays ? recorded->replays->first() : nullptr;
    for (const auto& [job, plan] : recorded->planned()) {
      runs_.push_back({plan.get(), {job, nullptr, plan->temporary_offsets, nullptr, replays}});
      if (const auto& [group, may_fail_alone, first_member] = plan->ranks; group != nullptr) {
        ranks_ = {group, ranks_.may_fail_alone || may_fail_alone,
                  std::max(ranks_.first_member, first_member)};
      }
    }
  }
  const ReadyPlan& neediest = *std::ranges::max(runs_, {}, [](const BoundPlan& run) {
                                 return run.plan->temporary_bytes;
                               }).plan;
  try {
    temporaries_ = std::make_unique<Buffer>(device, neediest.temporary_bytes);
  } catch (const OutOfMemory&) {
    neediest.refuse_temporaries();
  }
  if (std::ranges::any_of(runs_, [](const BoundPlan& run) { return run.plan->can_fail; }) ||
      ranks_.may_fail_alone) {
    log_.emplace(device);
  }
  std::vector<cuda_backend::Stretch> stretches;
  for (auto& [plan, bindings] : runs_) {
    bindings.temporaries = temporaries_->data();
    bindings.failures = log_ ? log_->word() : nullptr;
    if (!plan->on_gpu.empty()) {
      stretches.push_back({plan->steps, plan->on_gpu, bindings});
    }
  }
  if (!stretches.empty()) {
    launch_graph_ = cuda_backend::make_graph(device, stretches);
  }
}

void Recording::require_current() const {
  std::ranges::for_each(arrays_, &Region::require_current);
  std::ranges::for_each(sparse_, &SparseOperand::require_current);
}

void Recording::run(Index times) const {
  require_current();
  std::ranges::for_each(inputs_, &Region::require_readable);
  if (ranks_.group != nullptr) {
    ranks_.group->require_all_at(Communicator::Point::replaying);
  }
  run_in_step(ranks_.group, [&] {
    queue(times);
    if (ranks_.may_fail_alone) {
      agree_on_failure(ranks_, device_.value(), *log_.value().word());
    }
  });
}

// The first replays keep a GPU busy while the pairs are made ready.
void Recording::queue(Index times) const {
  constexpr Index fewest_to_repeat = 8;
  if (times < fewest_to_repeat || (device_.value_or(Device::cpu()).is_gpu() && !launch_graph_) ||
      runs_.empty()) {
    return queue_each(times);
  }
  const std::scoped_lock lock(repeating_);
  if (!repetition_) {
    repetition_.emplace(runs_);
  }
  const Index pairs = repetition_->pays(times) ? (times - 1) / 2 : 0;
  queue_each(times - 2 * pairs);
  if (pairs > 0 && !repetition_->run_pairs(pairs)) {
    queue_each(2 * pairs);
  }
}

void Recording::queue_each(Index times) const {
  if (log_) {
    log_->watch();
  }
  if (temporaries_) {
    temporaries_->claim(Access::writable);
  }
  for (Index turn = 0; turn < (launch_graph_ ? 1 : times); ++turn) {
    for (const auto& [plan, bindings] : runs_) {
      for (const Assignment& assignment : bindings.job) {
        assignment.destination->note_written();
      }
      plan->begin(bindings.job);
      if (!launch_graph_) {
        plan->run(bindings);
      }
    }
  }
  if (launch_graph_) {
    launch_graph_(times);
  }
}

Plan Recording::explain(std::optional<Target> target) const {
  const Device device = device_.value_or(Device::cpu());
  const Machine machine =
      machine_for(target.value_or(device.is_gpu() ? Target::cuda : Target::cpu), device);
  std::vector<PlanOfJob> parts;
  for (const auto& recorded : jobs_) {
    Planning planning = recorded->planning();
    planning.machine = machine;
    for (const auto& [job, plan] : recorded->planned()) {
      planning.room = plan->room;
      parts.push_back({make_plan(job, planning), job});
    }
  }
  return describe(parts);
}

const Communicator* Recording::group() const {
  for (const auto& recorded : jobs_) {
    if (const Communicator* found = group_of(recorded->job())) {
      return found;
    }
  }
  return nullptr;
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

void replay(const Recording& recording, Index times) {
  if (times < 0) {
    throw ShapeError(text("[capture] a graph cannot be replayed ", times, " times"));
  }
  if (Recording* outer = Recording::current()) {
    for (Index turn = 0; turn < times; ++turn) {
      outer->add(recording);
    }
  } else if (times > 0) {
    recording.run(times);
  }
}

void bar_forwarding() {
  if (Recording* recording = Recording::current()) {
    recording->bar_forwarding();
  }
}

bool spans_ranks(const Recording& recording) { return recording.group() != nullptr; }

Plan explain(const Recording& recording, std::optional<Target> target) {
  return recording.explain(target);
}

}  // namespace lazuli::detail
