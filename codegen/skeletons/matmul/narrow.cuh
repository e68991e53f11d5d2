// The kernel for small results of deep sums. Few tiles read each element of a factor, so writing
// its pieces to memory would cost more than the products. A block is one warpgroup, which cuts each
// chunk itself. The other blocks of its multiprocessor hide its waits.
#pragma once
#include <lazuli/codegen/skeletons/matmul/chunks.cuh>
#include <lazuli/codegen/skeletons/matmul/epilogue.cuh>
#include <lazuli/codegen/skeletons/matmul/in_float.cuh>

namespace lazuli::detail::device::matmul {

// With the same factor on both sides, a tile on the diagonal cuts it once.
enum class Sides : unsigned char { distinct, same, same_in_one_tile };

// A tile's slices are neighbours in the grid, so that each multiprocessor gets its share of the
// dear tiles and of those that are not wanted. A member's tiles are neighbours, to meet in the L2
// cache.
template <ProductForm F>
__device__ Tile narrow_tile(const Panel& panel) {
  const auto down = static_cast<unsigned>(divide_up(panel.rows.size() * F.reals, narrow_lines));
  const auto tiles = down * static_cast<unsigned>(divide_up(panel.cols.size(), narrow_lines));
  const auto layers = static_cast<unsigned>(panel.layers.size());
  const bool is_slice = F.layers == Layers::slices;
  const unsigned place = is_slice ? blockIdx.x / layers : blockIdx.x % tiles;
  return tile_at<F, narrow_lines, narrow_lines>(
      panel, Index{place % down} * narrow_lines, Index{place / down} * narrow_lines,
      static_cast<int>(is_slice ? blockIdx.x % layers : blockIdx.x / tiles));
}

template <ProductForm F, Sides S, class Factors, class Result>
__device__ void multiply_narrow(const Factors& factors, const Result& result_of) {
  constexpr int lines = narrow_lines;
  constexpr int one_step = step_bytes<BFloat16, lines>;
  const Panel& panel = factors.panel;
  const Tile tile = narrow_tile<F>(panel);
  if (!is_wanted<F, lines, lines>(panel, tile)) {
    return;
  }

  const bool is_cut_once =
      S == Sides::same_in_one_tile || (S == Sides::same && tile.left_line == tile.right_line);
  char* const left = tile_memory();
  char* const right = left + (is_cut_once ? 0 : steps_in_a_chunk * one_step);
  const auto of_left =
      cutter<BFloat16, lines, warpgroup_size>(factors.left(tile.layer), tile.left_line);
  const auto of_right =
      cutter<BFloat16, lines, warpgroup_size>(factors.right(tile.layer), tile.right_line);
  Sizes left_sizes;
  Sizes right_sizes;
  PieceSums<BFloat16, lines> sums;
  for (int chunk = tile.first_chunk; chunk < tile.end_chunk; chunk += tile.chunk_step) {
    of_left.cut(chunk, of_left.lines_that_exist(), left, left_sizes);
    if (!is_cut_once) {
      of_right.cut(chunk, of_right.lines_that_exist(), right, right_sizes);
    }
    show_to_tensor_cores();
    __syncthreads();
#pragma unroll
    for (int step = 0; step < steps_in_a_chunk; ++step) {
      sums.add_step(PieceTile(address_of(right)).after(step * one_step),
                    PieceTile(address_of(left)).after(step * one_step), step == 0);
    }
    sums.gather_rest();
    __syncthreads();
  }
  Fragment<lines> total = sums.total();

  constexpr int warps = warpgroup_size / warp_size;
  auto* const room = reinterpret_cast<Sizes*>(left);
  left_sizes = left_sizes.over_block<warps>(room);
  right_sizes = is_cut_once ? left_sizes : right_sizes.over_block<warps>(room + warps);
  const float least = least_trusted(left_sizes, right_sizes, panel.terms.size() * F.reals);
  if (has_doubt<F>(total, least, panel, tile)) {
    total = FloatSums<F, lines>(panel, tile, left).of(factors);
  }
  result_of(panel.layers.first + tile.layer).template store<F>(total, panel, tile, left);
}

}  // namespace lazuli::detail::device::matmul
