// The call for a formula on a product, which Hopper's tensor cores compute a tile at a time and
// never store.
#pragma once

#include <lazuli/codegen/graph/parameters.hpp>
#include <lazuli/codegen/steps/calls/call.hpp>
#include <lazuli/codegen/steps/shared/streaming.cuh>

namespace lazuli::detail {

namespace streamed = device::streamed;

// The one result of each of its stages is an element.
struct StreamedProduct {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  struct Factor {
    Stage elements;
    Shape shape;  // terms × lines
  };
  struct Mask {
    Stage shows;
    Stage hidden;  // a scalar
  };
  // Where the streamed factors lie in the workspace, after the right one's pieces.
  struct Offsets {
    Index norms;
    Index second;
    Index end;
  };

  Streaming streaming;
  Shape shape;  // of the formula
  Stage terms;  // its accumulator 0 is an element of the product
  Factor left;
  Factor right;
  ArrayRef target;
  std::optional<Factor> second = {};
  std::optional<Mask> mask = {};
  std::optional<ArrayRef> centre = {};  // which is taken from the points before they are cut
  streamed::Form form = {};
  Index slices = 1;  // of the columns
  Index rounds = 1;  // in which the members take turns in the workspace
  Address workspace = {};

  [[nodiscard]] Index depth() const { return left.shape.rows; }
  [[nodiscard]] Index width() const { return second ? second->shape.cols : 0; }
  [[nodiscard]] Index tiles() const;

  // These five are of one round.
  [[nodiscard]] Index members() const;
  [[nodiscard]] Index right_members() const { return std::min(right.shape.count, members()); }
  [[nodiscard]] Index second_members() const {
    return second ? std::min(second->shape.count, members()) : 0;
  }
  // How often a pair of blocks takes new rows, in each slice.
  [[nodiscard]] Index places() const;
  [[nodiscard]] Offsets offsets() const;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

}  // namespace lazuli::detail
