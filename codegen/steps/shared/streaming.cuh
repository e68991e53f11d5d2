// How a product that is never stored is cut up. The planner and the kernels share these figures.
//
// A block holds some rows of the left factor, and all of the right factor streams past them.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

// What a row of one factor and a column of the other give.
enum class Pairing : unsigned char { product, distance };

namespace streamed {

// A block has two warpgroups. Two blocks work side by side, and share what streams past.
inline constexpr int block_rows = 128;
inline constexpr int pair_rows = 2 * block_rows;
inline constexpr int step_terms = 32;
// A stage is released only once the next has arrived.
inline constexpr int fewest_stages = 2;
inline constexpr int most_stages = 12;
inline constexpr int barrier_bytes = 16 * most_stages;

// How the terms of a row weigh the rows of a second factor.
enum class Weights : unsigned char { as_they_are, softmax };

// Whether the two warpgroups of a block take turns at the tensor cores.
enum class Sharing : unsigned char { freely, in_turns };

struct Form {
  Pairing pairing;
  int pieces;  // of 16 bits, in each element
  int steps;   // that hold all the terms of a line
  int cols;    // in a tile
  int width;   // of the second factor, with its padding; or 0
  Sharing sharing = Sharing::freely;

  [[nodiscard]] LAZULI_SHARED constexpr int steps_in_a_stage() const { return pieces == 1 ? 2 : 1; }
  [[nodiscard]] LAZULI_SHARED constexpr int step_bytes(int lines) const {
    return pieces * lines * step_terms * 2;
  }
  [[nodiscard]] LAZULI_SHARED constexpr int held_bytes() const {
    return steps * step_bytes(block_rows);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int right_tile_bytes() const {
    return steps * step_bytes(cols);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int second_tile_bytes() const {
    return cols / step_terms * step_bytes(width);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int stage_bytes() const {
    return steps_in_a_stage() * step_bytes(cols > width ? cols : width);
  }
  [[nodiscard]] LAZULI_SHARED constexpr int stages() const {
    const int fitting = ((227 << 10) - barrier_bytes - held_bytes()) / stage_bytes();
    return fitting < most_stages ? fitting : most_stages;
  }
};

}  // namespace streamed
}  // namespace lazuli::detail::device
