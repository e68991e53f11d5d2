// What a stage moves and keeps. Each skeleton that runs one is tuned from this.
#pragma once

#include <lazuli/codegen/steps/calls.hpp>

namespace lazuli::detail {

struct Traffic {
  Index arrays = 0;  // that are as large as the loop
  Index widest_element = 1;
  bool transposes = false;
  bool is_packed = false;
  Index width = 1;  // the most neighbours that every array can move at once
};

Traffic traffic_of(Shape shape, const Stage& stage);

// On a GPU, which aligns complex numbers more strictly than the host does.
Index state_bytes_of(Reducer reducer, ElementType type);
// At least the size of their joint state.
Index joint_state_bytes(std::span<const Accumulator> accumulators);

}  // namespace lazuli::detail
