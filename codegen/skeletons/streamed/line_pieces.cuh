// Cuts the lines of a factor into tiles of 16-bit pieces.
#pragma once
#include <lazuli/codegen/skeletons/matmul/pieces.cuh>
#include <lazuli/codegen/steps/shared/streaming.cuh>

namespace lazuli::detail::device::streamed {

using matmul::PieceTile;
using matmul::Span;
using matmul::Unit;
using matmul::unit_terms;

static_assert(step_terms == matmul::step_terms);
inline constexpr int warp_lines = 16;

// Floats are scaled up first, so that the pieces hold even a subnormal one exactly. A sum that
// overflows because of this is not finite, and whoever finds that computes it again.
template <Form F>
inline constexpr float piece_scale = F.pieces == 1 ? 1 : 0x1p16F;
template <Form F>
inline constexpr float sum_scale = 1 / (piece_scale<F> * piece_scale<F>);

// The formula is of terms × lines.
template <class Formula>
__device__ auto factor_of(Formula elements, Index terms, Index lines) {
  return matmul::Factor<1, 1, Formula>{elements, {0, terms}, {0, lines}};
}

// A thread has two lines of its warp's 16, as it has in a Fragment.
__device__ inline int own_line(int which) { return lane() / 4 + 8 * which; }

template <class T, class Merge>
__device__ T over_quad(T value, const Merge& merge) {
  value = merge(value, from_any_lane(value, lane() ^ 1));
  return merge(value, from_any_lane(value, lane() ^ 2));
}

// A warp cuts its 16 lines of a tile. The tile has each step after the last, and each step has its
// pieces in turn.
template <Form F, class Piece, int Lines, class Factor>
struct LineCutter {
  Factor factor;
  Index first_line;  // of the tile
  int warp_in_tile;
  char* tile;
  Run<float, 2> squares = {};

  // Returns the squared norms of the thread's two lines. One that could overflow a sum is NaN.
  template <int Steps>
  __device__ Run<float, 2> cut(Index first_term) {
    constexpr int at_once = Steps % 4 == 0 ? 4 : 2 - Steps % 2;
    if (first_term + Steps * step_terms <= factor.real_terms()) {
#pragma unroll 1
      for (int first = 0; first < Steps; first += at_once) {
        cut_steps<Bounds::inside, at_once>(first_term, first);
      }
    } else {
#pragma unroll 1
      for (int step = 0; step < Steps; ++step) {
        cut_steps<Bounds::checked, 1>(first_term, step);
      }
    }
#pragma unroll
    for (float& square : squares.at) {
      square = over_quad(square, [](float a, float b) { return a + b; });
      square = square < 0x1p94F ? square : __uint_as_float(0x7fffffff);
    }
    return squares;
  }

 private:
  template <Bounds Terms, int Count>
  __device__ void cut_steps(Index first_term, int first_step) {
    matmul::overlapped<2 * Count>([&](int k) {
      const int step = first_step + k / 2;
      const int line = warp_in_tile * warp_lines + own_line(k % 2);
      const auto unit = factor.template fetch<Terms>(
          first_term + step * step_terms + lane() % 4 * unit_terms, first_line + line);
      return [=, this] {
        write(unit(), tile + step * F.step_bytes(Lines) + PieceTile::offset_of(line, lane() % 4),
              squares.at[k % 2]);
      };
    });
  }

  __device__ static void write(Unit unit, char* place, float& square) {
#pragma unroll
    for (float& x : unit.at) {
      square = fma(x, x, square);
      x *= piece_scale<F>;
    }
#pragma unroll
    for (int piece = 0; piece < F.pieces; ++piece) {
      Run<unsigned, unit_terms / 2> words;
#pragma unroll
      for (int pair = 0; pair < unit_terms / 2; ++pair) {
        words.at[pair] = matmul::take_pieces<Piece>(unit.at[2 * pair], unit.at[2 * pair + 1]);
      }
      *reinterpret_cast<decltype(words)*>(place + piece * Lines * PieceTile::row_bytes) = words;
    }
  }
};

template <Form F, class Piece, int Lines, class Factor>
__device__ LineCutter<F, Piece, Lines, Factor> line_cutter(Factor factor, Index first_line,
                                                           int warp_in_tile, char* tile) {
  return {factor, first_line, warp_in_tile, tile};
}

}  // namespace lazuli::detail::device::streamed
