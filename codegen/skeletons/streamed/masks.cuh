// A mask that compares positions, such as a causal one. It changes at most once along any row or
// column, so the corners of a tile tell whether it shows all of the tile, or any of it.
#pragma once
#include <lazuli/codegen/skeletons/streamed/streams.cuh>

namespace lazuli::detail::device::streamed {

struct Tiles {
  int first;
  int end;

  [[nodiscard]] __device__ bool has(int tile) const { return first <= tile && tile < end; }
};

enum class Shown : bool { partly, wholly };

struct MaskedRow {
  bool starts_shown;
  int last_alike;

  [[nodiscard]] __device__ bool shows(int j) const { return (j <= last_alike) == starts_shown; }
};

template <class Formula, class Term>
struct Mask {
  Formula elements;
  Term hidden;  // what stands where it does not show the formula

  [[nodiscard]] __device__ bool shows(Index i, Index j) const { return elements.at(i, j); }

  // What it does to row i of a tile, whose columns go from `first` to `first + last`.
  template <int Cols>
  [[nodiscard]] __device__ MaskedRow row(Index i, Index first, int last) const {
    MaskedRow row{shows(i, first), 0};
#pragma unroll
    for (int step = Cols / 2; step > 0; step /= 2) {
      const Index j = first + lesser(row.last_alike + step, last);
      row.last_alike += shows(i, j) == row.starts_shown ? step : 0;
    }
    return row;
  }

  // All the lanes of a warp call it.
  template <int Cols>
  [[nodiscard]] __device__ Tiles tiles(Shown how, Span rows, Index cols) const {
    const auto count = static_cast<int>(divide_up(cols, Cols));
    Tiles own{count, 0};
#pragma unroll 1
    for (int tile = lane(); tile < count; tile += warp_size) {
      int corners = 0;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const Index j = lesser(Index{tile} * Cols + k % 2 * (Cols - 1), cols - 1);
        corners += shows(k < 2 ? rows.first : rows.end - 1, j) ? 1 : 0;
      }
      if (corners >= (how == Shown::wholly ? 4 : 1)) {
        own = {lesser(own.first, tile), tile + 1};
      }
    }
    const int end = __reduce_max_sync(~0U, own.end);
    return {lesser(__reduce_min_sync(~0U, own.first), end), end};
  }
};

template <class Formula, class Term>
__device__ Mask<Formula, Term> mask(Formula elements, Term hidden) {
  return {elements, hidden};
}

struct NoMask {};

}  // namespace lazuli::detail::device::streamed
