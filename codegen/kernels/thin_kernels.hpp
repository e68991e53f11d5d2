// The kernels of device/thin.cuh, as plain data. Their arguments are the number of rows, each
// stage's, and the members of Neighbours. A stage's one result is an element of its factor.
#pragma once

#include <lazuli/codegen/kernels/kernel.hpp>

namespace lazuli::detail {

struct ThinShape {
  static constexpr int threads = 256;

  ElementType type;
  Index p;  // the small matrix, which is a factor or the result, is p × q
  Index q;

  // Of multiply_rows: how many a thread has.
  [[nodiscard]] Index rows_each() const { return p * size_of(type) <= 128 ? 2 : 1; }
};

// The sizes of Gram. Its last arguments are the partial sums and the arrivals.
struct GramShape {
  static constexpr Index most_blocks = 264;
  static constexpr Index group = 17;

  std::optional<Symmetry> symmetry;  // if so, only the right factor has a stage
  Layout grain;
  Index side;
  Index lanes;
  Index height;
  Index shared_bytes;
};

struct ThinKernel {
  ThinShape shape;
  std::optional<GramShape> gram;
  std::vector<KernelStage> stages;
};

}  // namespace lazuli::detail
