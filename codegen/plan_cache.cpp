#include <lazuli/codegen/plan_cache.hpp>

#include <lazuli/codegen/cpu/backend.hpp>
#include <lazuli/codegen/cuda/backend.hpp>
#include <lazuli/codegen/plan/planner.hpp>
#include <lazuli/core/immortal.hpp>
#include <lazuli/core/lru_cache.hpp>

#include <bit>
#include <mutex>

namespace lazuli::detail {
namespace {

constexpr std::size_t most_plans = 1024;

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
  std::mutex mutex;
  Signature signature;  // reused, so that a lookup does not allocate
  LruCache<Signature, std::shared_ptr<const ReadyPlan>, QuickHash> plans{most_plans};
};

std::shared_ptr<const ReadyPlan> prepare(PlanData plan, Device device) {
  const bool needs_gpu = device.is_gpu() && !plan.steps.empty();
  Runner runner = needs_gpu ? cuda_backend::prepare(std::move(plan.steps), device)
                            : cpu_backend::prepare(std::move(plan.steps));
  return std::make_shared<ReadyPlan>(
      ReadyPlan{std::move(runner), std::move(plan.temporary_offsets), plan.temporary_bytes});
}

}  // namespace

std::shared_ptr<const ReadyPlan> ready_plan(const Region& destination, const Formula& formula) {
  auto& cache = immortal<PlanCache>();
  const Kernels kernels = settings().kernels;
  std::unique_lock lock(cache.mutex);
  write_signature(destination, formula, kernels, cache.signature);
  if (const auto* plan = cache.plans.find(cache.signature)) {
    return *plan;
  }

  // Compiling takes tens of milliseconds, which other threads' warm statements must not wait for.
  const Signature signature = cache.signature;
  lock.unlock();
  auto plan = prepare(make_plan(destination, formula, kernels), destination.device());
  lock.lock();
  if (cache.plans.find(signature) == nullptr) {
    cache.plans.insert(signature, plan, 1);
  }
  return plan;
}

void forget_plans() {
  auto& cache = immortal<PlanCache>();
  const std::scoped_lock lock(cache.mutex);
  cache.plans.clear();
}

}  // namespace lazuli::detail
