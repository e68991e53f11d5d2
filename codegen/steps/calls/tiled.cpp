#include <lazuli/codegen/steps/calls/tiled.hpp>

#include <lazuli/codegen/front/flops.hpp>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail {

using device::divide_up;

Index TiledProduct::left_lines_of_a_tile() const {
  if (tiling.kernel != Tiling::Kernel::wide) {
    return tiling.kernel == Tiling::Kernel::small ? matmul::small_rows : matmul::narrow_lines;
  }
  return is_half(type) ? 2 * matmul::wide_lines : matmul::wide_lines;
}

Index TiledProduct::places_in(const ProductSize& share) const {
  const Index unless_wide =
      tiling.kernel == Tiling::Kernel::small ? matmul::small_cols : matmul::narrow_lines;
  const Index across = tiling.kernel == Tiling::Kernel::wide ? matmul::pair_lines : unless_wide;
  return divide_up(share.result.rows * form.reals, left_lines_of_a_tile()) *
         divide_up(share.result.cols, across) * share.result.count * tiling.slices;
}

PieceLayout TiledProduct::layout_of(const ProductSize& share) const {
  Index end = 0;
  const auto take = [&](Index bytes) {
    constexpr Index cache_line = 128;
    return std::exchange(end, end + divide_up(bytes, cache_line) * cache_line);
  };
  const auto side_of = [&](Index real_lines) -> PieceLayout::Side {
    const Index tiles = divide_up(real_lines, matmul::wide_lines);
    const Index chunks = divide_up(share.depth * form.reals, matmul::chunk_terms);
    const Index blocks = tiles * chunks * share.result.count;
    const Index piece_bytes = size_of(tiling.piece) * matmul::wide_lines * matmul::chunk_terms;
    return {tiles, chunks, blocks, take(blocks * pieces_in_a_float(tiling.piece) * piece_bytes),
            take(blocks * 2 * Index{sizeof(float)})};
  };
  const PieceLayout::Side of_left = side_of(share.result.rows * form.reals);
  const PieceLayout::Side of_right = shares_pieces() ? of_left : side_of(share.result.cols);
  const Index sums = places_in(share) * matmul::wide_lines * matmul::pair_lines;
  const Index carry = take(share.depth < size.depth ? sums * Index{sizeof(float)} : 0);
  return {of_left, of_right, carry, end};
}

Accesses TiledProduct::accesses() const {
  Accesses all;
  all.add(finish);  // first, because `place` knows its inputs by their positions
  all.add(left);
  if (!has_one_factor) {
    all.add(right);
  }
  all.inputs.insert(all.inputs.end(), scales.begin(), scales.end());
  return all;
}

Index TiledProduct::flops() const {
  using matmul::Part;
  const auto [rows, cols, count] = size.result;
  const Index results =
      form.result == Part::whole ? rows * cols : packed_size(std::max(rows, cols));
  const bool has_triangle = form.left != Part::whole || form.right != Part::whole;
  const Index terms = has_triangle ? divide_up(size.depth, 2) : size.depth;
  const Index cutting = left.flops() * rows + (has_one_factor ? 0 : right.flops() * cols);
  return count * (multiply_adds(type, std::min(results, rows * cols) * terms) +
                  cutting * size.depth + finish.flops() * rows * cols);
}

}  // namespace lazuli::detail
