// How a substitution is cut into slabs of 32 rows, for its kernel and its launch.
#pragma once
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

// Four bytes of a solution, below the number of its slab.
using Letter = unsigned long long;

struct SlabSizes {
  static constexpr int height = 32;

  Index rows;
  Index width;  // the number of diagonals beside the main one

  [[nodiscard]] LAZULI_SHARED constexpr int slabs() const {
    return static_cast<int>(divide_up(rows, height));
  }

  // The earlier slabs that one waits for. Those of a diagonal matrix go in order too.
  [[nodiscard]] LAZULI_SHARED constexpr int reach() const {
    return width > 0 ? static_cast<int>(divide_up(width, height)) : 1;
  }

  // The solutions that have to be kept at once. Nothing waits for the last slab's.
  [[nodiscard]] LAZULI_SHARED constexpr int slots() const {
    return reach() + 1 < slabs() ? reach() + 1 : slabs() - 1;
  }

  [[nodiscard]] LAZULI_SHARED constexpr Index letters(Index element_bytes) const {
    return Index{slots()} * height * (element_bytes / 4);
  }
};

}  // namespace lazuli::detail::device
