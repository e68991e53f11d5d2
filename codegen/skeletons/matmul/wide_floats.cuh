// The wide kernel's core for float and complex float, which have been cut into pieces.
#pragma once
#include <lazuli/codegen/skeletons/matmul/cutting.cuh>
#include <lazuli/codegen/skeletons/matmul/in_float.cuh>
#include <lazuli/codegen/skeletons/matmul/wide.cuh>

namespace lazuli::detail::device::matmul {

// The powers of two by which each line was multiplied, to fit float16 pieces.
struct LineScales {
  const float* left;
  const float* right;
};

// Where the sums wait from one panel of terms to the next.
struct Carry {
  float* sums;
  Index depth;  // of all the panels
};

template <ProductForm F, class Piece, class Factors>
struct WideFloats {
  static constexpr int left_lines = wide_lines;
  static constexpr int side_bytes = step_bytes<Piece, wide_lines>;
  static constexpr int stage_bytes = 2 * side_bytes;
  using Sums = Fragment<left_lines>;

  Factors factors;
  CutFactor<Piece> left;
  CutFactor<Piece> right;
  LineScales scales;
  Carry carry;

  // A stage is one step of the right factor, and then of the left. Each block fetches half of that.
  __device__ void load(const Tile& tile, Ring<stage_bytes>& ring) const {
    const int half = rank_in_pair() * side_bytes / 2;
    const char* shared = left.pieces + first_left(tile) * left.chunk_bytes + half;
    const char* own = right.pieces + first_right(tile) * right.chunk_bytes;
#pragma unroll 1
    for (int chunk = tile.first_chunk; chunk < tile.end_chunk; chunk += tile.chunk_step) {
#pragma unroll
      for (int step = 0; step < steps_in_a_chunk; ++step) {
        const Index offset = chunk * left.chunk_bytes + step * side_bytes;
        const Filling stage = ring.fill_next();
        stage.copy<CopyTo::block>(0, own + offset, side_bytes);
        stage.copy<CopyTo::pair>(side_bytes + half, shared + offset, side_bytes / 2);
      }
    }
  }

  // Returns whether the sums are complete.
  // NOLINTNEXTLINE(readability-non-const-parameter): FloatSums writes to the room
  __device__ bool multiply(const Tile& tile, Index number, Ring<stage_bytes>& ring, char* room,
                           Sums& total) const {
    const Panel& panel = factors.panel;
    const float least = least_trusted(sizes_in(tile, left.sizes + first_left(tile)),
                                      sizes_in(tile, right.sizes + first_right(tile)),
                                      panel.terms.size() * F.reals);
    total = sums_of(tile, ring);
    if (has_doubt<F>(total, least, panel, tile)) {
      total = FloatSums<F, left_lines>(panel, tile, room).of(factors);
    } else if constexpr (is_same<Piece, Float16>) {
      unscale(tile, total);
    }
    return F.depth == Depth::at_once || carry_on(number, total);
  }

 private:
  [[nodiscard]] __device__ static int member_of(const Tile& tile) {
    return F.layers == Layers::members ? tile.layer : 0;
  }
  [[nodiscard]] __device__ Index first_left(const Tile& tile) const {
    return left.first_chunk(member_of(tile), tile.left_line);
  }
  [[nodiscard]] __device__ Index first_right(const Tile& tile) const {
    return right.first_chunk(member_of(tile), tile.right_line);
  }

  __device__ static Sizes sizes_in(const Tile& tile, const Sizes* of_chunks) {
    Sizes sizes;
#pragma unroll 2
    for (int chunk = tile.first_chunk + lane() * tile.chunk_step; chunk < tile.end_chunk;
         chunk += warp_size * tile.chunk_step) {
      sizes.add(of_chunks[chunk]);
    }
    return sizes.over_warp();
  }

  // The rest is 2^8 times smaller than the lead, so it can stay in the tensor cores for longer.
  __device__ static Sums sums_of(const Tile& tile, Ring<stage_bytes>& ring) {
    constexpr int chunks_of_rest = 32;
    const int own_lines = warpgroup() * warpgroup_lines * PieceTile::row_bytes;
    PieceSums<Piece, left_lines> sums;
    for (int chunk = tile.first_chunk; chunk < tile.end_chunk;) {
      for (int k = 0; k < chunks_of_rest && chunk < tile.end_chunk; ++k, chunk += tile.chunk_step) {
#pragma unroll
        for (int step = 0; step < steps_in_a_chunk; ++step) {
          const int stage = ring.read_next();
          const PieceTile start(ring.start_of(stage));
          sums.add_step(start.after(own_lines), start.after(side_bytes), step == 0 && k == 0);
          ring.release(stage);
        }
      }
      sums.gather_rest();
    }
    return sums.total();
  }

  // It works in double, so that only the result can overflow.
  __device__ void unscale(const Tile& tile, Sums& total) const {
    const auto inverse = [](const float* powers, Span lines, Index line) -> double {
      const float power = powers[lesser(lines.first + line, lines.end - 1)];
      return __uint_as_float(__float_as_uint(0x1p127F) - __float_as_uint(power));
    };
#pragma unroll
    for (int e = 0; e < Sums::size; ++e) {
      total.at[e] = static_cast<float>(
          total.at[e] * inverse(scales.left, factors.panel.rows, tile.left_line + Sums::n_of(e)) *
          inverse(scales.right, factors.panel.cols, tile.right_line + Sums::m_of(e)));
    }
  }

  __device__ bool carry_on(Index number, Sums& total) const {
    constexpr int threads = wide_readers * warpgroup_size;
    const Span terms = factors.panel.terms;
    float* const own = carry.sums + number * Sums::size * threads + thread();
    if (terms.first > 0) {
#pragma unroll
      for (int e = 0; e < Sums::size; ++e) {
        total.at[e] += own[e * threads];
      }
    }
    if (terms.end < carry.depth) {
#pragma unroll
      for (int e = 0; e < Sums::size; ++e) {
        own[e * threads] = total.at[e];
      }
    }
    return terms.end == carry.depth;
  }
};

template <ProductForm F, class Piece, class Factors>
__device__ WideFloats<F, Piece, Factors> wide_floats(const Factors& factors, CutFactor<Piece> left,
                                                     CutFactor<Piece> right, LineScales scales,
                                                     Carry carry) {
  return {factors, left, right, scales, carry};
}

}  // namespace lazuli::detail::device::matmul
