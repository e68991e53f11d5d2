#include <lazuli/core/caches.hpp>

#include <lazuli/core/devices/gpu.hpp>
#include <lazuli/core/immortal.hpp>

#include <mutex>
#include <utility>
#include <vector>

namespace lazuli {
namespace detail {
namespace {

class Caches {
 public:
  void add(void (*empty)()) {
    const std::scoped_lock lock(mutex_);
    emptiers_.push_back(empty);
  }

  std::vector<void (*)()> emptiers() {
    const std::scoped_lock lock(mutex_);
    return emptiers_;
  }

 private:
  std::mutex mutex_;
  std::vector<void (*)()> emptiers_;
};

thread_local bool is_attempting = false;

}  // namespace

void on_release_caches(void (*empty)()) { immortal<Caches>().add(empty); }

Attempt::Attempt() : is_outermost_(!std::exchange(is_attempting, true)) {}
Attempt::~Attempt() { is_attempting = !is_outermost_; }

}  // namespace detail

void release_caches() {
  for (const auto empty : detail::immortal<detail::Caches>().emptiers()) {
    empty();
  }
  detail::gpu::release_pooled_memory();
}

}  // namespace lazuli
