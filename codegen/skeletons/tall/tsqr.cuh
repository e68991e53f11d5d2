// Householder's QR of a tall matrix, in one pass. Each block reduces a share of the rows to a
// triangle, and later launches do the same to the stack of those triangles.
//
//   | R |    A block reflects one tile of rows after another into its triangle. The tile is in
//   | t |    registers: a team of `Width` lanes has two of its columns.
//
// Q is formed by going through the same steps backwards, from the identity.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/factors/householder.cuh>
#include <lazuli/codegen/steps/shared/tall_tiles.cuh>

namespace lazuli::detail::device::tall {

// What one launch works on.
template <class T>
struct Level {
  Strided<T> matrix;
  Strided<T> sides;       // columns after the matrix's own, which are only reflected
  Strided<T> reflectors;  // which Q then takes the place of
  Strided<T> triangles;   // one for each block, stacked
  T* taus;                // n for each tile; null unless Q is wanted
  Index rows;
  Index share;  // the rows of each block but the last, which has the rest
  Index tiles;  // that a block can have
  int n;
  int columns;  // with the sides
  Rows kind;
  const bool* is_done;  // by another method; or null

  [[nodiscard]] __device__ bool is_needed() const { return is_done == nullptr || !*is_done; }
};

template <class T, int Width>
class Tile {
 protected:
  using Team = Lanes<Width>;
  static constexpr int height = rows_of_a_thread(sizeof(T));
  static constexpr int tile_rows = height * Width;
  static constexpr int run = 16 / sizeof(T);

  // A reflector in shared memory, where each lane finds runs of its own rows.
  struct Vector {
    Run<T, run> runs[height / run][Width];
    T tau;
  };

  // The steps of a tile. The triangle gets its rows from `filled` on out of the tile.
  struct Steps {
    int first;
    int end;
    int filled;
  };

  // A block's first triangle in a stack is where it starts from, and no tile.
  __device__ explicit Tile(const Level<T>& level)
      : level_(level),
        start_(blockIdx.x * level.share),
        first_(start_ + (level.kind == Rows::triangles ? level.n : 0)),
        end_(blockIdx.x + 1 == gridDim.x ? level.rows : start_ + level.share) {}

  __device__ static int col(int c) { return thread() / Width * 2 + c; }
  __device__ static int row(int h) { return h * Width + Team::rank(); }
  // Whether any column of the warp is that one or a later one.
  __device__ static bool reaches(int k) { return (warp() + 1) * (2 * warp_size / Width) > k; }

  [[nodiscard]] __device__ Index tiles() const { return divide_up(end_ - first_, tile_rows); }
  [[nodiscard]] __device__ Index top_of(Index tile) const { return first_ + tile * tile_rows; }
  [[nodiscard]] __device__ int rows_in(Index tile) const {
    return static_cast<int>(min(end_ - top_of(tile), Index{tile_rows}));
  }

  [[nodiscard]] __device__ Steps steps_of(Index tile) const {
    const int n = level_.n;
    if (level_.kind == Rows::triangles) {
      const auto in_triangle = static_cast<int>(tile * tile_rows % n);
      return {in_triangle + rows_in(tile) <= n ? in_triangle : 0, n, n};
    }
    const auto filled = static_cast<int>(min(tile * tile_rows, Index{n}));
    return {0, min(n, filled + tile_rows), filled};
  }

  [[nodiscard]] __device__ T& triangle(int k, int j) const {
    return level_.triangles(Index{blockIdx.x} * level_.n + k, j);
  }
  [[nodiscard]] __device__ T& tau(Index tile, int k) const {
    return level_.taus[(blockIdx.x * level_.tiles + tile) * level_.n + k];
  }

  // Row k of the triangle, if k is less than `end`.
  __device__ void load_top(T (&top)[2], int k, int end) const {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      top[c] = 0 <= k && k < end && col(c) < level_.columns ? triangle(k, col(c)) : T{};
    }
  }

  // The columns from `first` on, and their elements in the triangle's row.
  __device__ void reflect(const Vector& v, T scale, int first, T (&top)[2]) {
    T sums[2][2] = {};
    for_each_element(v, [&](int h, T element) {
      sums[0][h % 2] = multiply_add(conj(element), at_[0][h], sums[0][h % 2]);
      sums[1][h % 2] = multiply_add(conj(element), at_[1][h], sums[1][h % 2]);
    });
    T shares[2];
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const T sum = top[c] + Team::total(sums[c][0] + sums[c][1]);
      shares[c] = col(c) >= first ? -scale * sum : T{};
      top[c] = top[c] + shares[c];
    }
    // There are no registers to keep the reflector in, so it is read again.
    asm volatile("" ::: "memory");
    for_each_element(v, [&](int h, T element) {
      at_[0][h] = multiply_add(element, shares[0], at_[0][h]);
      at_[1][h] = multiply_add(element, shares[1], at_[1][h]);
    });
  }

  __device__ void store(Index tile) const {
#pragma unroll
    for (int c = 0; c < 2; ++c) {
      const int rows = col(c) < level_.n ? rows_in(tile) : 0;
      T* const first = &level_.reflectors(top_of(tile) + row(0), col(c));
#pragma unroll
      for (int h = 0; h < height; ++h) {
        if (row(h) < rows) {
          first[h * Width * level_.reflectors.array.row_stride] = at_[c][h];
        }
      }
    }
  }

  // Calls visit(element in the stack, element of the block's triangle).
  template <class Visit>
  __device__ void pair_with_first_triangle(const Visit& visit) const {
    const int size = level_.kind == Rows::triangles ? level_.n * level_.columns : 0;
#pragma unroll 4
    for (int e = thread(); e < size; e += static_cast<int>(blockDim.x)) {
      const int k = e / level_.columns;
      const int j = e - k * level_.columns;
      visit(level_.matrix(start_ + k, j), triangle(k, j));
    }
    __syncthreads();
  }

  const Level<T>& level_;
  Index start_;
  Index first_;
  Index end_;
  T at_[2][height];

 private:
  template <class Visit>
  __device__ static void for_each_element(const Vector& v, const Visit& visit) {
#pragma unroll
    for (int h = 0; h < height; h += run) {
      const Run<T, run> elements = v.runs[h / run][Team::rank()];
#pragma unroll
      for (int e = 0; e < run; ++e) {
        visit(h + e, elements.at[e]);
      }
    }
  }
};

}  // namespace lazuli::detail::device::tall
