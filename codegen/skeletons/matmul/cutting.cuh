// Cuts the factors into pieces in global memory, once for all the tiles that read them. They are
// written just as the tensor cores want them in shared memory, so plain copies can fetch them.
#pragma once
#include <lazuli/codegen/skeletons/matmul/chunks.cuh>
#include <lazuli/codegen/skeletons/matmul/tile.cuh>

namespace lazuli::detail::device::matmul {

// A panel of one factor: for each member, for each `wide_lines` lines, its chunks in order.
template <class Piece>
struct CutFactor {
  static constexpr Index chunk_bytes = steps_in_a_chunk * step_bytes<Piece, wide_lines>;

  char* pieces;
  Sizes* sizes;  // of each chunk
  int tiles;
  int chunks;

  // The second block of a pair may lie past the last tile, and then reads that one again.
  [[nodiscard]] __device__ Index first_chunk(int member, Index line) const {
    return (Index{member} * tiles + lesser<Index>(line / wide_lines, tiles - 1)) * chunks;
  }
};

template <int Threads, class Piece, class FactorOf>
__device__ void cut_one_chunk(unsigned block, const FactorOf& factor_of,
                              const CutFactor<Piece>& to) {
  const auto chunk = static_cast<int>(block % to.chunks);
  const unsigned tile = block / to.chunks;
  Sizes sizes;
  cutter<Piece, wide_lines, Threads>(factor_of(tile / to.tiles),
                                     Index{tile % to.tiles} * wide_lines)
      .cut(chunk, wide_lines, to.pieces + block * to.chunk_bytes, sizes);
  sizes = sizes.over_block<Threads / warp_size>(shared_memory<Sizes>());
  if (thread() == 0) {
    to.sizes[block] = sizes;
  }
}

// Each block cuts one chunk. The first `left_blocks` take the left factor.
template <int Threads, class Piece, class Factors>
__device__ void cut_factors(const Factors& factors, int left_blocks, const CutFactor<Piece>& left,
                            const CutFactor<Piece>& right) {
  const auto block = static_cast<int>(blockIdx.x);
  if (block < left_blocks) {
    cut_one_chunk<Threads>(block, [&](Index member) { return factors.left(member); }, left);
  } else {
    cut_one_chunk<Threads>(
        block - left_blocks, [&](Index member) { return factors.right(member); }, right);
  }
}

}  // namespace lazuli::detail::device::matmul
