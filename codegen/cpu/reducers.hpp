// The reducers of device/reducers.cuh, over blocks of terms and arrays of states.
#pragma once

#include <lazuli/codegen/kernels/program.hpp>

namespace lazuli::detail::cpu_backend {

// In units of Number, which is aligned for any state.
inline constexpr Index words_per_state = 2;

struct BlockReducer {
  // Makes one state for each kept line. `positions` is null unless the reducer finds one.
  void (*fold)(void* states, const void* terms, const Index* positions, Shape block, Keep keep);
  void (*merge)(void* states, const void* more, Index count);
  void (*results)(void* results, const void* states, Index count);
};

BlockReducer reducer_for(const Accumulator& accumulator);

}  // namespace lazuli::detail::cpu_backend
