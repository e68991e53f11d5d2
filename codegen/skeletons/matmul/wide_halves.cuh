// The wide kernel's core for float16 and bfloat16, which it reads where they lie.
#pragma once
#include <lazuli/codegen/skeletons/matmul/wide.cuh>

namespace lazuli::detail::device::matmul {

template <class T, TileRows LeftRows, TileRows RightRows>
struct WideHalves {
  static constexpr int left_lines = 2 * wide_lines;
  static constexpr int box_lines = 64;
  static constexpr int box_bytes = box_lines * chunk_terms * sizeof(T);
  static constexpr int right_bytes = wide_lines / box_lines * box_bytes;
  static constexpr int stage_bytes = 3 * right_bytes;

  struct Side {
    const TensorMap* map;
    int member_step;  // 0 if all the layers share one matrix
  };

  Side left;
  Side right;

  // A stage is one chunk of the right factor, and then of the left. Each block fetches half of
  // that.
  __device__ void load(const Tile& tile, Ring<stage_bytes>& ring) const {
    const int half = rank_in_pair();
#pragma unroll 1
    for (int chunk = tile.first_chunk; chunk < tile.end_chunk; chunk += tile.chunk_step) {
      const Filling stage = ring.fill_next();
      copy_lines<CopyTo::block, RightRows>(stage, 0, right, tile.layer, chunk, tile.right_line);
      copy_lines<CopyTo::pair, LeftRows>(stage, (1 + half) * right_bytes, left, tile.layer, chunk,
                                         tile.left_line + half * wide_lines);
    }
  }

  // One stage is multiplied while the products of the next are started.
  __device__ bool multiply(const Tile& tile, Index /*number*/, Ring<stage_bytes>& ring,
                           char* /*room*/, Fragment<left_lines>& sums) const {
    const int own_lines = warpgroup() * box_bytes;
    int busy = -1;
#pragma unroll 1
    for (int chunk = tile.first_chunk; chunk < tile.end_chunk; chunk += tile.chunk_step) {
      const int stage = ring.read_next();
      const SharedTile<RightRows> m(ring.start_of(stage) + own_lines);
      const SharedTile<LeftRows> n(ring.start_of(stage) + right_bytes);
      open_products();
#pragma unroll
      for (int k = 0; k < chunk_terms / instruction_terms; ++k) {
        start_product<T>(sums, m, n, k, true);
      }
      close_products();
      wait_for_products<1>();
      if (busy >= 0) {
        ring.release(busy);
      }
      busy = stage;
    }
    wait_for_products<0>();
    ring.release(busy);
    sums.settle();
    return true;
  }

 private:
  template <CopyTo Where, TileRows Rows>
  __device__ static void copy_lines(const Filling& stage, int offset, Side from, int layer,
                                    int chunk, Index first_line) {
    const int term = chunk * chunk_terms;
#pragma unroll
    for (int box = 0; box < wide_lines / box_lines; ++box) {
      const int line = static_cast<int>(first_line) + box * box_lines;
      const bool lines_adjoin = Rows == TileRows::of_64_lines;
      stage.copy_box<Where>(offset + box * box_bytes, from.map, lines_adjoin ? line : term,
                            lines_adjoin ? term : line, layer * from.member_step);
    }
  }
};

}  // namespace lazuli::detail::device::matmul
