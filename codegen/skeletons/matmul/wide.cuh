// The kernel for large results. In each block one thread copies tiles of the factors, and two
// warpgroups multiply them. Its core says what those tiles are: pieces of floats, or 16-bit arrays.
#pragma once
#include <lazuli/codegen/skeletons/matmul/epilogue.cuh>

namespace lazuli::detail::device::matmul {

inline constexpr int wide_readers = wide_lines / warpgroup_lines;

template <int StageBytes>
using Ring = Pipeline<ring_bytes / StageBytes, StageBytes, wide_readers>;

// Calls visit(tile, number) on each of this block's tiles. The pairs that run together take a patch
// of the result that is nearly square, so that they find each other's factors in the L2 cache.
template <ProductForm F, int LeftLines, class Visit>
__device__ void for_each_tile(const Panel& panel, const Visit& visit) {
  constexpr unsigned band = 8;
  const auto down = static_cast<unsigned>(divide_up(panel.rows.size() * F.reals, LeftLines));
  const auto across = static_cast<unsigned>(divide_up(panel.cols.size(), pair_lines));
  const unsigned count = down * across * static_cast<unsigned>(panel.layers.size());
  for (unsigned pair = blockIdx.x / 2; pair < count; pair += gridDim.x / 2) {
    const unsigned in_layer = pair % (down * across);
    const unsigned first = in_layer / (band * down) * band;
    const unsigned breadth = lesser(band, across - first);
    unsigned i = (in_layer - first * down) / breadth;
    unsigned j = first + (in_layer - first * down) % breadth;
    // The deepest tiles of a triangular factor go first, so that short ones end the launch.
    i = F.left == Part::upper ? down - 1 - i : i;
    j = F.right == Part::upper ? across - 1 - j : j;
    Tile tile =
        tile_at<F, LeftLines, pair_lines>(panel, Index{i} * LeftLines, Index{j} * pair_lines,
                                          static_cast<int>(pair / (down * across)));
    if (is_wanted<F, LeftLines, pair_lines>(panel, tile)) {
      tile.right_line += rank_in_pair() * wide_lines;
      visit(tile, 2 * Index{pair} + rank_in_pair());
    }
  }
}

template <ProductForm F, class Core, class Result>
__device__ void multiply_wide(const Panel& panel, const Core& core, const Result& result_of) {
  static_assert(room_bytes == 4 * slab_bytes);
  char* const rooms = tile_memory() + ring_bytes;
  Ring<Core::stage_bytes> ring(address_of(tile_memory()),
                               address_of(rooms + wide_readers * room_bytes));
  // Neither block may end while the other can still signal its barriers.
  if (warpgroup() == wide_readers) {
    keep_only_registers<40>();
    if (thread() % warpgroup_size == 0) {
      for_each_tile<F, Core::left_lines>(
          panel, [&](const Tile& tile, Index /*number*/) { core.load(tile, ring); });
    }
    __syncwarp();
    sync_cluster();
  } else {
    take_registers<232>();
    char* const room = rooms + warpgroup() * room_bytes;
    for_each_tile<F, Core::left_lines>(panel, [&](Tile tile, Index number) {
      tile.right_line += warpgroup() * warpgroup_lines;
      Fragment<Core::left_lines> sums;
      if (core.multiply(tile, number, ring, room, sums)) {
        result_of(panel.layers.first + tile.layer).template store<F>(sums, panel, tile, room);
      }
    });
    sync_cluster();
  }
}

}  // namespace lazuli::detail::device::matmul
