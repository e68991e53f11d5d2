// The calls for elementwise work and reductions.
#pragma once

#include <lazuli/codegen/steps/calls/call.hpp>

namespace lazuli::detail {

// Runs `body` on each element of `shape`. If it has accumulators, it then runs `finish` on each
// of their results, which form a column.
struct LoopKernel {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  enum class Columns : std::uint8_t { of_a_matrix, members };

  Shape shape;
  Stage body = {};
  ReduceTo reduce_to = ReduceTo::scalar;
  std::vector<Accumulator> accumulators = {};
  Stage finish = {};
  Columns columns = Columns::of_a_matrix;

  [[nodiscard]] bool reduces() const { return !accumulators.empty(); }
  [[nodiscard]] Index result_count() const;
  // The same work, with the two loops exchanged.
  [[nodiscard]] LoopKernel transposed() const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) {
    return own_name(target, "vectorised loops");
  }
};

// How lines are dealt out to threads: the arguments of skeletons/lines/lines.cuh, and its grid.
struct LineVariant {
  Layout layout;  // the lines run along memory if it is column-major
  Index teams;
  Index sharers;
  Index blocks;
  Index width;
  Index positions;
  Index lines;
  Index clusters = 0;
  Index resident_blocks = 1;
  Index clusters_ahead = 0;  // whose lines are prefetched, if it is not 0

  [[nodiscard]] Index threads() const { return teams * sharers; }
  [[nodiscard]] Index teams_in_a_warp() const {
    return layout == col_major ? std::max<Index>(32 / sharers, 1) : std::min<Index>(teams, 32);
  }
  // In shared memory, a reduction has a state of each line for each warp and block that shares it.
  [[nodiscard]] Index states_in_a_room() const {
    const Index warps = sharers * teams_in_a_warp() / 32;
    return warps == 1 && blocks == 1 ? 0 : (warps + blocks) * lines * teams;
  }
};

// Reductions down the columns of `shape`, whose results the body goes on to use. Each column is a
// line that stays on chip meanwhile. An output that repeats down a line has one element for each.
struct LineKernel {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  Shape shape;
  Stage body = {};
  std::vector<Accumulator> accumulators = {};
  // These reduce each row instead. Groups of lines leave their results in the columns of
  // `partials`.
  std::vector<Accumulator> across = {};
  std::vector<ArrayRef> partials = {};
  // If the lines are those of a batch's members in turn, a cluster keeps to one member's.
  std::optional<Index> lines_of_a_member = {};
  LineVariant variant = {};

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
