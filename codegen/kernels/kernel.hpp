// A generated kernel as plain data: a skeleton, and everything that it is specialised on.
// Sizes, pointers and numbers are arguments instead, so that one kernel serves many statements.
#pragma once

#include <lazuli/codegen/kernels/device/pivots.cuh>
#include <lazuli/codegen/kernels/program.hpp>

#include <cstdint>
#include <optional>
#include <vector>

namespace lazuli::detail {

// What every GPU from compute capability 7.5 gives a block.
inline constexpr Index most_shared_bytes = 64 << 10;

// The accessors of device/access.cuh.
enum class Accessor : std::uint8_t {
  contiguous,
  transposed,
  repeated,
  strided,
  counter,
  packed,
  mirrored,
  mapped,  // these two are looked up
  sparse,
};

struct KernelArray {
  ElementType type;
  Accessor accessor;
  bool is_uniform = false;  // the same for every element, so read once
  std::optional<Triangle> packed = {};
  std::optional<Triangular> held = {};
};

// The arguments of device/patch.cuh.
struct PatchShape {
  int down = 1;
  int across = 1;
  int width = 1;
  int runs_down = 1;
  int runs_across = 1;

  [[nodiscard]] int threads() const { return down * across; }
  [[nodiscard]] Index height() const { return Index{down} * width * runs_down; }
  [[nodiscard]] Index breadth() const { return Index{across} * runs_across; }
};

// Its arguments are the inputs, the outputs, then the program's numbers in order.
struct KernelStage {
  Program program;
  std::vector<KernelArray> inputs;
  std::vector<KernelArray> outputs;
  std::vector<Value> results;  // one for each output

  // For each instruction, whether it is the same for every element.
  [[nodiscard]] std::vector<bool> uniform_values() const;
};

// device/map.cuh, or device/reduce.cuh if it has accumulators. Its arguments are rows, cols and
// the body's, and then a reduction's Split and the finish's.
struct PassKernel {
  PatchShape patch;
  KernelStage body;
  Keep keep;
  std::vector<Accumulator> accumulators;
  KernelStage finish;

  // The side of the squares that map_in_pairs fills, and whether it is the skeleton.
  static constexpr int paired_side = 512;
  [[nodiscard]] bool goes_in_pairs() const;
  // At least the size of the accumulators' joint state.
  [[nodiscard]] Index state_bytes() const;
  [[nodiscard]] Index shared_bytes() const;
};

// How a pass is cut into blocks. Without a reduction, each patch is a band and a block.
struct Grid {
  Index bands = 0;
  int blocks_per_band = 1;
  int patches_per_block = 1;
  Index shared_bytes = 0;
  Index partial_bytes = 0;  // of the workspace in which blocks meet

  [[nodiscard]] Index blocks() const { return bands * blocks_per_band; }
};

enum class Symmetry : std::uint8_t { symmetric, hermitian };

// device/mirror.cuh. Its arguments are the order, the matrix and its leading dimension.
struct MirrorKernel {
  static constexpr int threads = 256;
  static constexpr int side = 32;

  ElementType type;
  Symmetry symmetry;
};

// device/check.cuh. Its arguments are those of judge().
struct CheckKernel {};

// mend_runs, in device/mend.cuh.
struct MendKernel {
  static constexpr int threads = 256;

  ElementType type;
};

// Tests the pivots of a factorisation.
struct PivotKernel {
  static constexpr int threads = 512;
  static constexpr Index pivots_per_block = threads / 32;
  static constexpr Index trial_blocks = 128;
  // A second launch spreads the trials over the chip, but would show in the time of a small solve.
  static constexpr Index most_for_one_launch = 64;

  ElementType type;
  device::Factored how;
};

}  // namespace lazuli::detail
