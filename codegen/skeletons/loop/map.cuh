// The skeleton of a loop without reductions: each block takes one patch.
#pragma once
#include <lazuli/codegen/element/reducers.cuh>
#include <lazuli/codegen/skeletons/loop/patch.cuh>

namespace lazuli::detail::device {

template <class Patch, class Accessor>
__device__ bool needs(const Accessor& /*array*/, const Patch& /*patch*/) {
  return true;
}

template <class Patch, class Accessor, class Half, int Gap>
__device__ bool needs(const Output<Held<Accessor, Half, Gap>>& /*triangle*/, const Patch& patch) {
  return meets<Half>(patch.top, patch.left, Patch::height, Patch::breadth);
}

template <class Patch, class Formula, class... Arrays>
__device__ void map_patch(const Patch& patch, const Formula& formula, const Arrays&... arrays) {
  if ((needs(arrays, patch) && ...)) {
    patch.run(formula, [](int /*r*/, int /*c*/, NoReducer /*term*/) {}, arrays...);
  }
}

// The blocks go down the columns.
template <class Patch, class Formula, class... Arrays>
__device__ void map(Index rows, Index cols, Formula formula, Arrays... arrays) {
  const auto patches_down = static_cast<unsigned>(divide_up(rows, Patch::height));
  const unsigned across = cols <= Patch::breadth ? 0 : blockIdx.x / patches_down;
  map_patch(Patch(rows, cols, blockIdx.x - across * patches_down, across), formula, arrays...);
}

// The blocks fill a square of this `Side` and then its mirror image, which finds a symmetric
// matrix's elements still in the cache.
template <class Patch, int Side, class Formula, class... Arrays>
__device__ void map_in_pairs(Index rows, Index cols, Formula formula, Arrays... arrays) {
  constexpr unsigned down = Side / Patch::height;
  constexpr unsigned across = Side / Patch::breadth;
  const unsigned square = blockIdx.x / (down * across);
  const auto shell = static_cast<unsigned>(sqrt(static_cast<double>(square)));
  const unsigned step = square - shell * shell;
  const Patch patch(rows, cols, (step % 2 == 0 ? step / 2 : shell) * down + blockIdx.x % down,
                    (step % 2 == 0 ? shell : step / 2) * across + blockIdx.x / down % across);
  if (patch.top < rows && patch.left < cols) {
    map_patch(patch, formula, arrays...);
  }
}

}  // namespace lazuli::detail::device
