// The share of a panel that one block computes at a time.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>
#include <lazuli/codegen/steps/shared/tiling.cuh>

namespace lazuli::detail::device::matmul {

// Everything here counts in reals, from the panel's corner.
struct Tile {
  Index left_line;
  Index right_line;
  int layer;
  // Slices take the chunks in turn, so that blocks which run together read neighbouring memory.
  int first_chunk;
  int end_chunk;
  int chunk_step;
};

// The tile that has so many lines from these on. It has no chunks where a factor has only zeros.
template <ProductForm F, int LeftLines, int RightLines>
__device__ Tile tile_at(const Panel& panel, Index left_line, Index right_line, int layer) {
  Span terms = panel.terms;
  const auto keep_to = [&](Part part, Index first_line, int lines) {
    terms.first = part == Part::lower ? greater(terms.first, first_line) : terms.first;
    terms.end = part == Part::upper ? lesser(terms.end, first_line + lines) : terms.end;
  };
  keep_to(F.left, panel.rows.first + left_line / F.reals, LeftLines / F.reals);
  keep_to(F.right, panel.cols.first + right_line, RightLines);
  const Index first = (terms.first - panel.terms.first) * F.reals / chunk_terms;
  const Index end =
      divide_up(greater<Index>(terms.end - panel.terms.first, 0) * F.reals, chunk_terms);
  const bool is_slice = F.layers == Layers::slices;
  return {left_line,
          right_line,
          layer,
          static_cast<int>(first) + (is_slice ? layer : 0),
          static_cast<int>(end),
          is_slice ? static_cast<int>(panel.layers.size()) : 1};
}

// Whether any element of such a tile is in the part of the result that is computed.
template <ProductForm F, int LeftLines, int RightLines>
__device__ bool is_wanted(const Panel& panel, const Tile& tile) {
  const Index top = panel.rows.first + tile.left_line / F.reals;
  const Index left = panel.cols.first + tile.right_line;
  return holds(F.result, top + LeftLines / F.reals - 1, left) ||
         holds(F.result, top, left + RightLines - 1);
}

}  // namespace lazuli::detail::device::matmul
