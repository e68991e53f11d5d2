#include <lazuli/lazy/generators.hpp>

namespace lazuli {

// Every thread's sequence is the same, so that a threaded program repeats. It is scrambled, to keep
// it apart from the small seeds that people choose.
Seed detail::draw_seed() {
  thread_local Index drawn = 0;
  return Seed(device::random_bits(0, drawn++, 64));
}

}  // namespace lazuli
