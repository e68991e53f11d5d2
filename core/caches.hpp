// Whatever the library keeps only to save time, and gives back when memory is short.
#pragma once

#include <lazuli/core/error.hpp>

namespace lazuli {

// Waits for the GPUs, then frees pooled memory, plans, FFT plans and loaded kernels.
void release_caches();

namespace detail {

// Each cache says once how it is emptied.
void on_release_caches(void (*empty)());

// Marks this thread as inside making_room.
class [[nodiscard]] Attempt {
 public:
  Attempt();
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  [[nodiscard]] bool is_outermost() const { return is_outermost_; }

 private:
  bool is_outermost_;
};

// If `allocate` runs out of memory, releases the caches and calls it once more. Only the outermost
// call does so, which lets `allocate` hold the lock of a cache.
template <class Allocate>
auto making_room(const Allocate& allocate) {
  const Attempt attempt;
  try {
    return allocate();
  } catch (const OutOfMemory&) {
    if (!attempt.is_outermost()) {
      throw;
    }
  }
  release_caches();
  return allocate();
}

}  // namespace detail
}  // namespace lazuli
