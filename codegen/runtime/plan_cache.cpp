#include <lazuli/codegen/runtime/plan_cache.hpp>

#include <lazuli/codegen/cpu/routines.hpp>
#include <lazuli/codegen/passes/passes.hpp>
#include <lazuli/codegen/runtime/describe.hpp>
#include <lazuli/codegen/runtime/ranks.hpp>
#include <lazuli/codegen/target/thresholds.hpp>
#include <lazuli/core/caches.hpp>
#include <lazuli/core/devices/queue.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/lru_cache.hpp>
#include <lazuli/core/text.hpp>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <iostream>
#include <mutex>

namespace lazuli::detail {
namespace {

constexpr std::size_t most_plans = 1024;
// A signature grows with the square of its job, and a long one counts as several plans.
constexpr std::size_t longest_cached_job = 256;
constexpr std::size_t facts_of_a_plan = 4096;

// A general-purpose hash of a signature takes as long as all the rest of a lookup.
struct QuickHash {
  std::size_t operator()(const Signature& signature) const {
    std::size_t hash = 0;
    for (const Index fact : signature) {
      hash = std::rotl(hash, 7) + static_cast<std::size_t>(fact);
    }
    return hash;
  }
};

struct PlanCache {
  PlanCache() {
    on_release_caches([] {
      auto& cache = immortal<PlanCache>();
      const std::scoped_lock lock(cache.mutex);
      cache.plans.clear();
    });
  }

  std::mutex mutex;
  Signature signature;  // reused, so that a lookup does not allocate
  LruCache<Signature, std::shared_ptr<const ReadyPlan>, QuickHash> plans{most_plans};
};

std::string_view log_level() {
  const char* value = std::getenv("LAZULI_LOG");
  return value != nullptr && *value != '\0' ? value : "0";
}

PlanData plan_for(Device device, Job job, Planning planning) {
  planning.machine = device.is_gpu() ? cuda_backend::machine_of(device) : cpu_machine();
  std::ostream* trace = log_level() == "2" ? &std::cerr : nullptr;
  PlanData plan = make_plan(job, planning, trace);
  if (device.is_gpu() && !cuda_backend::choose_algorithms(plan.steps, device)) {
    planning.machine.quirks.epilogue_loses_nan = true;
    return make_plan(job, planning, trace);
  }
  return plan;
}

std::shared_ptr<const ReadyPlan> prepare(Job job, const Planning& planning) {
  const Device device = job.front().destination->device();
  const PlanData plan = plan_for(device, job, planning);
  ReadyPlan ready{device, plan.steps, {}, plan.temporary_offsets, plan.temporary_bytes, {}};
  ready.can_fail = std::ranges::any_of(plan.steps, &StepData::can_fail);
  ready.may_need_less = plan.temporary_bytes > fewest_blocks * plan.planning.machine.block_bytes ||
                        std::ranges::any_of(plan.steps, [](const StepData& step) {
                          return std::holds_alternative<TiledProduct>(step.call);
                        });
  ready.room = planning.room;
  ready.ranks = plan.ranks;
  ready.largest_temporary = largest_temporary(plan);
  if (!plan.steps.empty()) {
    if (device.is_gpu()) {
      ready.on_gpu = making_room([&] { return cuda_backend::load(plan.steps, device); });
    } else {
      cpu_backend::check(plan.steps);
    }
    if (log_level() != "0") {
      ready.log = text("lazuli on ", device, ":\n", describe({{PlanOfJob{plan, job}}}));
    }
  }
  ready.temporary_sizes = plan.temporary_sizes;
  return std::make_shared<const ReadyPlan>(std::move(ready));
}

void stop_if_failed(Device device, std::size_t assignment) {
  if (device.is_gpu()) {
    gpu::wait_for(Queue::current(device).lane());
  }
  try {
    throw_own_failure();
  } catch (const NumericalError& failure) {
    throw StoppedBy(failure, assignment);
  } catch (const ShapeError& failure) {
    throw StoppedBy(failure, assignment);
  }
}

}  // namespace

void ReadyPlan::refuse_temporaries() const {
  throw OutOfMemory(text("[allocate] ", device, " has no room for ", temporary_bytes,
                         " bytes of temporaries; the largest is ", largest_temporary));
}

bool ReadyPlan::reads_replays() const {
  return std::ranges::any_of(steps, [](const StepData& step) {
    return std::ranges::any_of(step.inputs, [](const ArrayRef& input) {
      return input.address.home == BufferKind::replays;
    });
  });
}

void ReadyPlan::begin(Job job) const {
  if (!log.empty()) {
    std::cerr << log;
  }
  if (!on_gpu.empty()) {
    for_each_operand(
        job, [](Slot /*slot*/, const Region& operand) { operand.claim(Access::read_only); });
    for_each_argument<const SparseOperand*>(
        job, [](Slot /*slot*/, const SparseOperand* sparse) { sparse->matrix->claim(); });
    for (const Assignment& assignment : job) {
      assignment.destination->claim(Access::writable);
    }
  }
}

void ReadyPlan::run(const Bindings& bindings) const {
  for (std::size_t first = 0, last = 0; last < steps.size(); ++last) {
    const auto stop = steps[last].stop;
    if (!stop && last + 1 < steps.size()) {
      continue;
    }
    const auto stretch = std::span(steps).subspan(first, last + 1 - first);
    if (device.is_gpu()) {
      cuda_backend::run(device, {stretch, std::span(on_gpu).subspan(first), bindings});
    } else {
      cpu_backend::run(stretch, bindings);
    }
    if (stop) {
      stop_if_failed(device, ranks.group != nullptr
                                 ? agree_on_failure(ranks, device, *bindings.failures, *stop)
                                 : *stop);
    }
    first = last + 1;
  }
}

std::shared_ptr<const ReadyPlan> ready_plan(Job job, const Planning& planning) {
  if (job.size() > longest_cached_job) {
    return prepare(job, planning);
  }
  auto& cache = immortal<PlanCache>();
  std::unique_lock lock(cache.mutex);
  write_signature(job, planning, cache.signature);
  if (const auto* plan = cache.plans.find(cache.signature)) {
    return *plan;
  }

  // Compiling takes tenths of a second, which other threads' warm statements must not wait for.
  const Signature signature = cache.signature;
  lock.unlock();
  auto plan = prepare(job, planning);
  lock.lock();
  if (cache.plans.find(signature) == nullptr) {
    cache.plans.insert(signature, plan, 1 + signature.size() / facts_of_a_plan);
  }
  return plan;
}

}  // namespace lazuli::detail
