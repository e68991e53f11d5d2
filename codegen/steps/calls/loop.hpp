// The call for elementwise work and reductions.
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

}  // namespace lazuli::detail
