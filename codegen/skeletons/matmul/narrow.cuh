// The kernel for small results of deep sums. Few tiles read each element of a factor, so writing
// its pieces to memory would cost more than the products. A block is one warpgroup, which cuts each
// chunk itself. The other blocks of its multiprocessor hide its waits.
#pragma once
#include <lazuli/codegen/skeletons/matmul/epilogue.cuh>
#include <lazuli/codegen/skeletons/matmul/in_float.cuh>
#include <lazuli/codegen/skeletons/matmul/pieces.cuh>

namespace lazuli::detail::device::matmul {

// With the same factor on both sides, a tile on the diagonal cuts it once.
enum class Sides : bool { distinct, same };

template <ProductForm F, Sides S, class Factors, class Result>
__device__ void multiply_narrow(const Factors& factors, const Result& result_of) {
  constexpr int lines = narrow_lines;
  constexpr int one_step = step_bytes<BFloat16, lines>;
  const Panel& panel = factors.panel;
  const auto down = static_cast<unsigned>(divide_up(panel.rows.size() * F.reals, lines));
  const auto across = static_cast<unsigned>(divide_up(panel.cols.size(), lines));
  const Tile tile = tile_at<F, lines, lines>(panel, Index{blockIdx.x % down} * lines,
                                             Index{blockIdx.x / down % across} * lines,
                                             static_cast<int>(blockIdx.x / down / across));
  if (!is_wanted<F, lines, lines>(panel, tile)) {
    return;
  }

  const bool is_cut_once = S == Sides::same && tile.left_line == tile.right_line;
  char* const left = tile_memory();
  char* const right = left + (is_cut_once ? 0 : steps_in_a_chunk * one_step);
  Sizes left_sizes;
  Sizes right_sizes;
  Fragment<lines> total;
  for (int chunk = tile.first_chunk; chunk < tile.end_chunk; chunk += tile.chunk_step) {
    cut_chunk<BFloat16, lines, warpgroup_size>(factors.left(tile.layer), chunk, tile.left_line,
                                               left, left_sizes);
    if (!is_cut_once) {
      cut_chunk<BFloat16, lines, warpgroup_size>(factors.right(tile.layer), chunk, tile.right_line,
                                                 right, right_sizes);
    }
    show_to_tensor_cores();
    __syncthreads();
    PieceSums<BFloat16, lines> sums;
    open_products();
#pragma unroll
    for (int step = 0; step < steps_in_a_chunk; ++step) {
      sums.start(PieceTile(address_of(right)).after(step * one_step),
                 PieceTile(address_of(left)).after(step * one_step), step > 0, step > 0);
    }
    close_products();
    wait_for_products<0>();
    __syncthreads();
    sums.add_lead_to(total);
    sums.add_rest_to(total);
  }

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
