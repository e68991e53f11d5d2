// Picks the variant of each kernel for structured matrices.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// The sizes of tiles.cuh.
struct TileVariant {
  int threads;
  int side;
  int depth;
  int columns;
  int resident_blocks;
};

// The sizes of panels.cuh.
struct PanelShape {
  int height;
  int breadth;
  int depth;
  int rows;
  int cols;
  int parts;

  [[nodiscard]] int threads() const { return height / rows * (breadth / cols) * parts; }
};

// The sizes of strips.cuh.
struct StripVariant {
  device::BandLayout layout;
  int threads;
  int height;
  int width;

  // The size of Strip::Staged.
  [[nodiscard]] Index shared_bytes(const MappedProduct& call) const;
};

TileVariant tune_tiles(const MappedProduct& call);
PanelShape tune_panels(const MappedProduct& call, const Machine& machine);
StripVariant tune_strips(const MappedProduct& call);
Index blocks_per_column(const Substitution& call, const Machine& machine);

}  // namespace lazuli::detail
