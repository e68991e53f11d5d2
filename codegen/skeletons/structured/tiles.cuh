// A product with a stored triangle, which reads each of its elements once.
//
// A block takes one square tile. That adds to the slab of Y beside its rows, or to the slab beside
// its columns, or to both. It writes its partial sums to a workspace, and the last block to reach a
// slab adds that slab's sums in a fixed order. Atomics only count arrivals, so every run gives the
// same bits.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

template <class T>
struct TilePartialSums {
  T* partial_sums;     // [group][slab][contributing slab][Columns][Side]
  unsigned* arrivals;  // [group][slab]; zero before and after the kernel
};

// `Side` is the tile's edge, and each warp has `Depth` of its columns in flight. A block takes
// `Columns` columns of X. If there are more, its neighbours take the same tile, from the cache.
template <class T, Reading Read, class Half, int Threads, int Side, int Depth, int Columns>
class Tile {
 public:
  __device__ Tile(const Mapped<T>& a, const ProductArgs<T>& with, TilePartialSums<T> meeting)
      : a_(a),
        with_(with),
        meeting_(meeting),
        slabs_(static_cast<int>(divide_up(a.band.rows, Side))) {
    const unsigned groups =
        Columns == 1 ? 1 : static_cast<unsigned>(divide_up(with.columns, Columns));
    const Index group = blockIdx.x % groups;
    with_.x.array.data = &with.x(0, group * Columns);
    with_.y.array.data = &with.y(0, group * Columns);
    with_.columns -= group * Columns;
    meeting_.partial_sums += group * slabs_ * slabs_ * Columns * Side;
    meeting_.arrivals += group * slabs_;

    // Blocks count the tiles of an upper triangle column by column; a lower one is its rotation.
    const Index index = blockIdx.x / groups;
    const auto col = static_cast<int>((sqrt(8.0 * static_cast<double>(index) + 1) - 1) / 2);
    const auto row = static_cast<int>(index - Upper::packed(slabs_, 1)(0, col));
    row_slab_ = is_upper ? row : slabs_ - 1 - row;
    col_slab_ = is_upper ? col : slabs_ - 1 - col;
  }

  __device__ void run() const {
    __shared__ Shared shared;
    T row_sums[Columns][rows_per_lane] = {};
    if (on_diagonal() || Index{max(row_slab_, col_slab_) + 1} * Side > order()) {
      multiply<Bounds::checked>(row_sums, shared);
    } else {
      multiply<Bounds::inside>(row_sums, shared);
    }
#pragma unroll
    for (int column = 0; column < Columns; ++column) {
      hand_in(column, sum_over_warps(row_sums[column], shared), shared);
    }
    if (slabs_ == 1) {
      return;
    }

    __syncthreads();
    if (thread() < 2) {
      const int slab = thread() == 0 ? row_slab_ : col_slab_;
      const bool adds =
          thread() == 0 ? reads_direct || on_diagonal() : reads_transposed && !on_diagonal();
      shared.arrived_last[thread()] =
          adds && arrives_last(meeting_.arrivals + slab, end_of(slab) - first_of(slab));
    }
    __syncthreads();
    if (shared.arrived_last[0]) {
      finish(row_slab_, shared);
    }
    if (shared.arrived_last[1]) {
      finish(col_slab_, shared);
    }
  }

 private:
  static constexpr int warps = Threads / warp_size;
  static constexpr int rows_per_lane = Side / warp_size;
  static constexpr bool is_upper = Half::holds(0, 1);
  static constexpr bool reads_direct = Read.direct != Use::none;
  static constexpr bool reads_transposed = Read.transposed != Use::none;
  static_assert(Threads >= Side && Side % (warps * Depth) == 0);

  struct Shared {
    T row_sums[warps][Side];
    T col_sums[Columns][Side];
    bool arrived_last[2];
  };

  __device__ static int row(int k) { return lane() + k * warp_size; }
  [[nodiscard]] __device__ Index order() const { return a_.band.rows; }
  [[nodiscard]] __device__ bool on_diagonal() const { return row_slab_ == col_slab_; }

  // The slabs that contribute to this one.
  [[nodiscard]] __device__ int first_of(int slab) const {
    const bool earlier_ones_do = is_upper ? reads_transposed : reads_direct;
    return earlier_ones_do ? 0 : slab;
  }
  [[nodiscard]] __device__ int end_of(int slab) const {
    const bool later_ones_do = is_upper ? reads_direct : reads_transposed;
    return later_ones_do ? slabs_ : slab + 1;
  }

  // Past the last column, that one is computed again and not written.
  [[nodiscard]] __device__ T x(Index i, int column) const {
    return with_.x(i, column == 0 ? 0 : min(Index{column}, with_.columns - 1));
  }

  // Everything but the diagonal. The column sums go to shared memory.
  template <Bounds Checks>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): its selects stand for branches
  __device__ void multiply(T (&row_sums)[Columns][rows_per_lane], Shared& shared) const {
    const Index top = Index{row_slab_} * Side;
    const Index left = Index{col_slab_} * Side;
    // Bounds are tested inside the tile, in 32 bits: in 64 the kernel runs out of registers.
    const bool inside = Checks == Bounds::inside;
    const int rows = inside ? Side : static_cast<int>(min(Index{Side}, order() - top));
    const int cols = inside ? Side : static_cast<int>(min(Index{Side}, order() - left));
    const int gap = on_diagonal() ? 0 : Side;
    const auto stored = [&](int i, int j) {
      return inside || (i < rows && j < cols && (is_upper ? i - j < gap : j - i < gap));
    };

    T x_rows[Columns][rows_per_lane];
#pragma unroll
    for (int k = 0; k < Columns * rows_per_lane; ++k) {
      const int i = row(k % rows_per_lane);
      x_rows[k / rows_per_lane][k % rows_per_lane] =
          x(top + (inside ? i : min(i, rows - 1)), k / rows_per_lane);
    }

#pragma unroll 1
    for (int first = warp() * Depth; first < cols; first += warps * Depth) {
      T a[Depth][rows_per_lane];
      T x_cols[Depth * Columns];
#pragma unroll
      for (int d = 0; d < Depth; ++d) {
        const int j = first + d;
        const T* line = a_.origin + a_.map(top + lane(), left + j);
#pragma unroll
        for (int k = 0; k < rows_per_lane; ++k) {
          // A branch around each load would make them wait for one another.
          a[d][k] = load_streaming(stored(row(k), j) ? line + a_.map(k * warp_size, 0) : a_.origin);
        }
#pragma unroll
        for (int column = 0; column < Columns; ++column) {
          x_cols[d * Columns + column] = x(left + (inside ? j : min(j, cols - 1)), column);
        }
      }
      T col_sums[Depth * Columns] = {};
#pragma unroll
      for (int s = 0; s < Depth * Columns; ++s) {
        const int d = s / Columns;
#pragma unroll
        for (int k = 0; k < rows_per_lane; ++k) {
          T& row_sum = row_sums[s % Columns][k];
          const T direct = multiply_add(used(Read.direct, a[d][k]), x_cols[s], row_sum);
          const T transposed =
              multiply_add(used(Read.transposed, a[d][k]), x_rows[s % Columns][k], col_sums[s]);
          row_sum = reads_direct && stored(row(k), first + d) ? direct : row_sum;
          col_sums[s] = stored(row(k), first + d) ? transposed : col_sums[s];
        }
      }
      if constexpr (reads_transposed) {
        const int s = lane() * Depth * Columns / warp_size;
        const T sum = sums_over_lanes<warp_size>(col_sums);
        if (lane() % (warp_size / (Depth * Columns)) == 0) {
          shared.col_sums[s % Columns][first + s / Columns] = sum;
        }
      }
    }
  }

  // Of this thread's row, if the tile has that many.
  __device__ static T sum_over_warps(const T (&sums)[rows_per_lane], Shared& shared) {
    __syncthreads();
#pragma unroll
    for (int k = 0; k < rows_per_lane; ++k) {
      shared.row_sums[warp()][row(k)] = sums[k];
    }
    __syncthreads();
    T sum{};
#pragma unroll
    for (int w = 0; w < warps; ++w) {
      sum = thread() < Side ? sum + shared.row_sums[w][thread()] : sum;
    }
    return sum;
  }

  __device__ void hand_in(int column, T row_sum, const Shared& shared) const {
    if (thread() >= Side) {
      return;
    }
    const Index j = Index{col_slab_} * Side + thread();
    const T col_sum = reads_transposed && j < order() ? shared.col_sums[column][thread()] : T{};
    if (on_diagonal() && j < order()) {
      row_sum = row_sum + col_sum + diagonal_term(Read, a_(j, j), x(j, column));
    }
    if (slabs_ == 1) {
      return write(0, column, row_sum);
    }
    if (reads_direct || on_diagonal()) {
      partial_sums(row_slab_, col_slab_, column)[thread()] = row_sum;
    }
    if (reads_transposed && !on_diagonal()) {
      partial_sums(col_slab_, row_slab_, column)[thread()] = col_sum;
    }
  }

  [[nodiscard]] __device__ T* partial_sums(int slab, int contributor, int column) const {
    return meeting_.partial_sums + ((Index{slab} * slabs_ + contributor) * Columns + column) * Side;
  }

  __device__ void finish(int slab, Shared& shared) const {
    T sums[Columns][rows_per_lane] = {};
    constexpr int in_flight = Columns == 1 ? Depth : 1;
#pragma unroll in_flight
    for (int other = first_of(slab) + warp(); other < end_of(slab); other += warps) {
#pragma unroll
      for (int k = 0; k < Columns * rows_per_lane; ++k) {
        T& sum = sums[k / rows_per_lane][k % rows_per_lane];
        sum = sum + partial_sums(slab, other, k / rows_per_lane)[row(k % rows_per_lane)];
      }
    }
#pragma unroll
    for (int column = 0; column < Columns; ++column) {
      write(slab, column, sum_over_warps(sums[column], shared));
    }
  }

  __device__ void write(int slab, int column, T sum) const {
    const Index i = Index{slab} * Side + thread();
    if (thread() < Side && i < order() && column < with_.columns) {
      with_.write(i, column, sum, with_.old(i, column));
    }
  }

  Mapped<T> a_;
  ProductArgs<T> with_;
  TilePartialSums<T> meeting_;
  int slabs_;
  int row_slab_;
  int col_slab_;
};

}  // namespace lazuli::detail::device
