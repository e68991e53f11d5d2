// The threads of a block cut one chunk of a factor into tiles of pieces.
#pragma once
#include <lazuli/codegen/skeletons/matmul/pieces.cuh>

namespace lazuli::detail::device::matmul {

template <class Piece, int Lines, int Threads, class Factor>
struct ChunkCutter {
  Factor factor;
  Index first_line;

  [[nodiscard]] __device__ int lines_that_exist() const {
    return static_cast<int>(lesser<Index>(factor.real_lines() - first_line, Lines));
  }

  // The tiles' lines from `wanted_lines` on are left as they are.
  __device__ void cut(int chunk, int wanted_lines, char* tiles, Sizes& sizes) const {
    if (Index{chunk + 1} * chunk_terms <= factor.real_terms()) {
      overlapped<units_each>([&](int k) {
        const auto unit = fetch<Bounds::inside>(chunk, k);
        return [=, &sizes] {
          if (line_of(k) < wanted_lines) {
            write(unit(), k, tiles, sizes);
          }
        };
      });
    } else {
#pragma unroll 1
      for (int k = 0; k < units_each; ++k) {
        write(fetch<Bounds::checked>(chunk, k)(), k, tiles, sizes);
      }
    }
  }

 private:
  // A warp takes 8 lines of one step, so it reads whole sectors whichever way the factor lies.
  static constexpr int warp_lines = warp_size / units_in_a_step;
  static constexpr int lines_at_once = Threads / warp_size / steps_in_a_chunk * warp_lines;
  static constexpr int units_each = Lines / lines_at_once;

  __device__ static int step() { return warp() % steps_in_a_chunk; }
  __device__ static int unit_in_step() { return lane() % units_in_a_step; }
  __device__ static int line_of(int k) {
    return k * lines_at_once + warp() / steps_in_a_chunk * warp_lines + lane() / units_in_a_step;
  }

  template <Bounds Terms>
  [[nodiscard]] __device__ auto fetch(int chunk, int k) const {
    const Index term =
        Index{chunk} * chunk_terms + step() * step_terms + unit_in_step() * unit_terms;
    return factor.template fetch<Terms>(term, first_line + line_of(k));
  }

  __device__ static void write(Unit unit, int k, char* tiles, Sizes& sizes) {
#pragma unroll
    for (const float x : unit.at) {
      sizes.add(x);
    }
    char* const place = tiles + step() * step_bytes<Piece, Lines> +
                        PieceTile::offset_of(line_of(k), unit_in_step());
#pragma unroll
    for (int piece = 0; piece < piece_count<Piece>; ++piece) {
      Run<unsigned, unit_terms / 2> words;
#pragma unroll
      for (int pair = 0; pair < unit_terms / 2; ++pair) {
        words.at[pair] = take_pieces<Piece>(unit.at[2 * pair], unit.at[2 * pair + 1]);
      }
      *reinterpret_cast<decltype(words)*>(place + piece * Lines * PieceTile::row_bytes) = words;
    }
  }
};

template <class Piece, int Lines, int Threads, class Factor>
__device__ ChunkCutter<Piece, Lines, Threads, Factor> cutter(Factor factor, Index first_line) {
  return {factor, first_line};
}

}  // namespace lazuli::detail::device::matmul
