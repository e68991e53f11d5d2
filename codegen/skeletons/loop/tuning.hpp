// Picks a loop kernel's variant from the shapes, strides and alignment of its arrays.
#pragma once

#include <lazuli/codegen/skeletons/loop/stencils.hpp>
#include <lazuli/codegen/skeletons/loop/traffic.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// The inner loop follows the outputs through memory, or else most of the input. The two loops
// become one where no array has gaps between its columns. The CPU gains by this too.
void order_loops(LoopKernel& loop);

// The arguments of patch.cuh.
struct PatchShape {
  enum class Columns : std::uint8_t { interleaved, adjacent };
  enum class Evaluation : std::uint8_t { run_by_run, all_first };

  int down;
  int across;
  int width;
  int runs_down;
  int runs_across;
  Columns columns = Columns::interleaved;
  Evaluation evaluation = Evaluation::run_by_run;

  [[nodiscard]] int threads() const { return down * across; }
  [[nodiscard]] Index height() const { return Index{down} * width * runs_down; }
  [[nodiscard]] Index breadth() const { return Index{across} * runs_across; }
};

// The shared memory in which a patch transposes the stage's inputs.
Index bytes_to_transpose(const Stage& stage, const PatchShape& patch);

// Of the rows of an array that is read in pairs, so many terms are in shared memory together.
Index terms_at_once(const ArrayRef& factor);

// The side of the squares that map_in_pairs fills.
inline constexpr int paired_side = 512;

// How a loop is cut into blocks. The blocks that share results form a group; without a reduction,
// each patch is a group and a block.
struct LoopVariant {
  PatchShape patch;
  std::vector<Stencil> stencils;
  bool goes_in_pairs = false;
  Index groups = 0;
  int blocks_per_group = 1;
  int patches_per_block = 1;
  Index state_bytes = 0;  // at least the size of the accumulators' joint state
  Index shared_bytes = 0;
  Index partial_bytes = 0;

  [[nodiscard]] Index blocks() const { return groups * blocks_per_group; }
};

LoopVariant tune(const LoopKernel& loop, const Machine& machine);

}  // namespace lazuli::detail
