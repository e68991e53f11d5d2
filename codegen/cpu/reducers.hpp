// The reducers of device/reducers.cuh, over blocks of terms and arrays of states.
#pragma once

#include <lazuli/codegen/steps/program.hpp>

namespace lazuli::detail::cpu_backend {

struct BlockReducer {
  Index state_bytes;
  void (*clear)(void* states, Index count);
  // Into one state for each kept line. It takes the accumulator's first and last operands.
  void (*fold)(void* states, const void* first, const void* second, Shape block,
               ReduceTo reduce_to);
  void (*merge)(void* states, const void* more, Index count);
  void (*results)(void* results, const void* states, Index count);
};

// sums += block*x, where the elements of x are `increment` apart.
void add_product(ElementType type, void* sums, const void* block, Shape shape, const void* x,
                 Index increment);

BlockReducer reducer_for(const Accumulator& accumulator);

}  // namespace lazuli::detail::cpu_backend
