// The skeleton of a pass without reductions: each block takes one patch.
#pragma once
#include "patch.cuh"
#include "reducers.cuh"

namespace lazuli::detail::device {

template <class Patch, class Accessor>
__device__ bool needs(const Accessor& /*array*/, const Patch& /*patch*/) {
  return true;
}

template <class Patch, class T, class Packing>
__device__ bool needs(const Output<Packed<T, Packing>>& /*triangle*/, const Patch& patch) {
  return Packing::holds(patch.top, patch.left + Patch::breadth - 1) ||
         Packing::holds(patch.top + Patch::height - 1, patch.left);
}

template <class Patch, class Formula, class... Arrays>
__device__ void map(Index rows, Index cols, Formula formula, Arrays... arrays) {
  const auto patches_down = static_cast<unsigned>(divide_up(rows, Patch::height));
  const unsigned across = cols <= Patch::breadth ? 0 : blockIdx.x / patches_down;
  const Patch patch(rows, cols, blockIdx.x - across * patches_down, across);
  if ((needs(arrays, patch) && ...)) {
    patch.run(formula, [](int /*r*/, int /*c*/, NoReducer /*term*/) {}, arrays...);
  }
}

}  // namespace lazuli::detail::device
