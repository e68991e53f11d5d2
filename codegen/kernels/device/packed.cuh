// y = alpha*A*x + beta*y for a packed symmetric A, reading each stored element once.
//
// A block takes one square tile of the stored triangle, which adds to two bands of y: the band of
// its rows and, as its mirror image, the band of its columns. It writes both partial sums to a
// workspace, and the last block to reach a band adds that band's sums in a fixed order. Atomics
// only count arrivals, so every run gives the same bits.
#pragma once
#include "access.cuh"
#include "cooperation.cuh"
#include "element.cuh"

namespace lazuli::detail::device {

template <class R>
__device__ R sum_over_warp(R value) {
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

template <class R>
__device__ Complex<R> sum_over_warp(Complex<R> value) {
  return {sum_over_warp(value.re), sum_over_warp(value.im)};
}

// The matrix is read once, so it should be the first to leave the caches.
template <class R>
__device__ R load_streaming(const R* from) {
  return __ldcs(from);
}

__device__ inline Complex<float> load_streaming(const Complex<float>* from) {
  const float2 value = __ldcs(reinterpret_cast<const float2*>(from));
  return {value.x, value.y};
}

__device__ inline Complex<double> load_streaming(const Complex<double>* from) {
  const double2 value = __ldcs(reinterpret_cast<const double2*>(from));
  return {value.x, value.y};
}

template <class T>
struct PackedProduct {
  Index n;
  T alpha;
  T beta;
  const T* packed;
  Strided<T> x;
  Strided<T> y;
  T* partial_sums;     // [band][contributing band][Side]
  unsigned* arrivals;  // one for each band; zero before and after the kernel
};

// `Side` is the tile's edge; each warp has `Depth` columns in flight.
template <class T, class Packing, int Threads, int Side, int Depth>
class PackedTile {
 public:
  __device__ explicit PackedTile(const PackedProduct<T>& product)
      : product_(product), bands_(static_cast<int>(divide_up(product.n, Side))) {
    // Blocks count the tiles of an upper triangle column by column; a lower one is its rotation.
    const Index index = blockIdx.x;
    const auto col = static_cast<int>((sqrt(8.0 * static_cast<double>(index) + 1) - 1) / 2);
    const auto row = static_cast<int>(index - PackedUpper::column_start(bands_, col));
    row_band_ = Packing::holds(0, 1) ? row : bands_ - 1 - row;
    col_band_ = Packing::holds(0, 1) ? col : bands_ - 1 - col;
  }

  __device__ void run() const {
    __shared__ Shared shared;
    const bool on_diagonal = row_band_ == col_band_;
    const bool on_edge = Index{max(row_band_, col_band_) + 1} * Side > product_.n;
    if (on_diagonal || on_edge) {
      multiply<Bounds::checked>(shared);
    } else {
      multiply<Bounds::inside>(shared);
    }

    if (thread() < Side) {
      const bool has_column = Index{col_band_} * Side + thread() < product_.n;
      const T col_sum = has_column ? shared.col_sums[thread()] : T{};
      T sum = sum_over_warps(shared);
      if (on_diagonal) {
        sum = sum + col_sum;
      } else {
        partial_sums(col_band_, row_band_)[thread()] = col_sum;
      }
      if (bands_ == 1) {
        write(0, sum);
      } else {
        partial_sums(row_band_, col_band_)[thread()] = sum;
      }
    }
    if (bands_ == 1) {
      return;
    }

    __syncthreads();
    if (thread() < 2) {
      const bool counts = thread() == 0 || !on_diagonal;
      shared.arrived_last[thread()] =
          counts &&
          arrives_last(product_.arrivals + (thread() == 0 ? row_band_ : col_band_), bands_);
    }
    __syncthreads();
    if (shared.arrived_last[0]) {
      finish(row_band_, shared);
    }
    if (shared.arrived_last[1]) {
      finish(col_band_, shared);
    }
  }

 private:
  static constexpr int warps = Threads / warp_size;
  static constexpr int rows_per_lane = Side / warp_size;
  static_assert(Threads >= Side && Side % (warps * Depth) == 0);

  enum class Bounds : unsigned char { inside, checked };

  struct Shared {
    T row_sums[warps][Side];
    T col_sums[Side];
    bool arrived_last[2];
  };

  __device__ static int lane() { return thread() % warp_size; }
  __device__ static int warp() { return thread() / warp_size; }
  __device__ static int row(int k) { return lane() + k * warp_size; }

  // Leaves each warp's row sums, and the tile's column sums, in shared memory.
  template <Bounds Checks>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): its selects stand for branches
  __device__ void multiply(Shared& shared) const {
    const Index top = Index{row_band_} * Side;
    const Index left = Index{col_band_} * Side;
    // Bounds are tested inside the tile, in 32 bits: in 64 the kernel runs out of registers.
    const bool inside = Checks == Bounds::inside;
    const int rows = inside ? Side : static_cast<int>(min(Index{Side}, product_.n - top));
    const int cols = inside ? Side : static_cast<int>(min(Index{Side}, product_.n - left));
    const bool off_diagonal = inside || top != left;
    const auto stored = [&](int i, int j) {
      return inside || (i < rows && j < cols && (off_diagonal || Packing::holds(i, j)));
    };

    T x_rows[rows_per_lane];
    T row_sums[rows_per_lane] = {};
#pragma unroll
    for (int k = 0; k < rows_per_lane; ++k) {
      x_rows[k] = product_.x(top + (inside ? row(k) : min(row(k), rows - 1)), 0);
    }

#pragma unroll 1
    for (int first = warp() * Depth; first < cols; first += warps * Depth) {
      T a[Depth][rows_per_lane];
      T x_cols[Depth];
#pragma unroll
      for (int c = 0; c < Depth; ++c) {
        const int j = first + c;
        const T* column =
            product_.packed + Packing::column_start(product_.n, left + j) + top + lane();
        x_cols[c] = product_.x(left + (inside ? j : min(j, cols - 1)), 0);
#pragma unroll
        for (int k = 0; k < rows_per_lane; ++k) {
          // A branch around each load would make them wait for one another.
          a[c][k] = load_streaming(stored(row(k), j) ? column + k * warp_size : product_.packed);
        }
      }
#pragma unroll
      for (int c = 0; c < Depth; ++c) {
        const int j = first + c;
        T col_sum{};
#pragma unroll
        for (int k = 0; k < rows_per_lane; ++k) {
          const T row_sum = multiply_add(a[c][k], x_cols[c], row_sums[k]);
          const T mirrored_sum = multiply_add(a[c][k], x_rows[k], col_sum);
          row_sums[k] = stored(row(k), j) ? row_sum : row_sums[k];
          col_sum = stored(row(k), j) && (off_diagonal || row(k) != j) ? mirrored_sum : col_sum;
        }
        col_sum = sum_over_warp(col_sum);
        if (lane() == 0) {
          shared.col_sums[j] = col_sum;
        }
      }
    }
    share(row_sums, shared);
  }

  __device__ static void share(const T (&row_sums)[rows_per_lane], Shared& shared) {
#pragma unroll
    for (int k = 0; k < rows_per_lane; ++k) {
      shared.row_sums[warp()][row(k)] = row_sums[k];
    }
    __syncthreads();
  }

  __device__ static T sum_over_warps(const Shared& shared) {
    T sum = shared.row_sums[0][thread()];
#pragma unroll
    for (int w = 1; w < warps; ++w) {
      sum = sum + shared.row_sums[w][thread()];
    }
    return sum;
  }

  __device__ T* partial_sums(int band, int contributor) const {
    return product_.partial_sums + (Index{band} * bands_ + contributor) * Side;
  }

  __device__ void finish(int band, Shared& shared) const {
    T sums[rows_per_lane] = {};
#pragma unroll Depth
    for (int contributor = warp(); contributor < bands_; contributor += warps) {
#pragma unroll
      for (int k = 0; k < rows_per_lane; ++k) {
        sums[k] = sums[k] + partial_sums(band, contributor)[row(k)];
      }
    }
    share(sums, shared);
    if (thread() < Side) {
      write(band, sum_over_warps(shared));
    }
    __syncthreads();
  }

  __device__ void write(int band, T sum) const {
    const Index i = Index{band} * Side + thread();
    if (i < product_.n) {
      T& y = product_.y(i, 0);
      const T scaled = product_.alpha * sum;
      y = is_zero(product_.beta) ? scaled : multiply_add(product_.beta, y, scaled);
    }
  }

  PackedProduct<T> product_;
  int bands_;
  int row_band_;
  int col_band_;
};

}  // namespace lazuli::detail::device
