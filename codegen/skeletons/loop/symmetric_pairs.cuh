// A kernel matrix of points with themselves, times a vector. The matrix is symmetric, so each
// element that is computed serves both its row and its column.
//
//   strips   0 1 2      A block has two strips I <= J. It leaves the sums of I's rows in column J
//        0   a b c      of the partial sums, and those of J's rows in column I. So every element of
//        1   b d e      that table has one writer, and every run gives the same bits.
//        2   c e f
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/cooperation.cuh>
#include <lazuli/codegen/steps/shared/streaming.cuh>

namespace lazuli::detail::device {

template <class T>
struct StripSums {
  T* partials;
  Index rows;
  Index rows_of_a_strip;

  [[nodiscard]] __device__ T& at(Index i, Index strip) const { return partials[i + strip * rows]; }

  // In two levels, so that no chain of additions is long.
  [[nodiscard]] __device__ T total(Index i) const {
    constexpr int group = 16;
    const Index strips = divide_up(rows, rows_of_a_strip);
    T all = 0;
    for (Index first = 0; first < strips; first += group) {
      T some = 0;
#pragma unroll
      for (int k = 0; k < group; ++k) {
        some += first + k < strips ? at(i, first + k) : 0;
      }
      all += some;
    }
    return all;
  }
};

// A thread keeps `Rows` points in registers, and the others pass through shared memory.
// element(pair) gives an element of the matrix, and weight(j) one of the vector.
template <class T, Pairing How, int Depth, int Rows, int Threads, class Element, class Weight>
class SymmetricPairs {
 public:
  __device__ SymmetricPairs(const Array<T>& points, const StripSums<T>& sums,
                            const Element& element, const Weight& weight)
      : points_(points), sums_(sums), element_(element), weight_(weight) {}

  __device__ void multiply() {
    const auto across = static_cast<Index>((sqrt(8.0 * blockIdx.x + 1) - 1) / 2);
    const Index down = blockIdx.x - across * (across + 1) / 2;
    clear(down, across);
    clear(across, down);
#pragma unroll 1
    for (top_ = start_of(down); top_ < start_of(down + 1); top_ += height) {
      multiply_tile(down, across);
    }
  }

 private:
  static constexpr int height = Rows * Threads;

  struct alignas(16) Point {
    T at[Depth];
    T weight;
  };

  enum class Bounds : bool { inside, checked };

  [[nodiscard]] __device__ Index start_of(Index strip) const {
    return min(strip * sums_.rows_of_a_strip, sums_.rows);
  }
  // The partial sums of row i are always those of thread i % Threads, so they need no barrier.
  [[nodiscard]] __device__ Index own_row(int r) const {
    return top_ + Index{r} * Threads + thread();
  }

  __device__ void clear(Index strip, Index other) const {
    for (Index i = start_of(strip) + thread(); i < start_of(strip + 1); i += Threads) {
      sums_.at(i, other) = 0;
    }
  }

  __device__ void load(Index i, T (&point)[Depth], T& weight) const {
    const Index row = min(i, sums_.rows - 1);
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
      point[k] = points_.data[row * points_.row_stride + k * points_.col_stride];
    }
    weight = i < sums_.rows ? weight_(row) : 0;
  }

  // The square on the diagonal is computed whole, and serves only its rows.
  __device__ void multiply_tile(Index down, Index across) {
    __shared__ Point others[Threads];
    __shared__ T of_warp[Threads / warp_size][Threads];
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      load(own_row(r), own_[r], weights_[r]);
      of_rows_[r] = 0;
    }
#pragma unroll 1
    for (Index left = max(start_of(across), top_); left < start_of(across + 1); left += Threads) {
      load(left + thread(), others[thread()].at, others[thread()].weight);
      __syncthreads();
      const bool is_inside = max(top_ + height, left + Threads) <= sums_.rows;
#pragma unroll 1
      for (int first = 0; first < Threads; first += warp_size) {
        of_warp[warp()][first + lane()] = is_inside
                                              ? meet<Bounds::inside>(others + first, left + first)
                                              : meet<Bounds::checked>(others + first, left + first);
      }
      __syncthreads();
      if (const Index j = left + thread(); top_ + height <= j && j < sums_.rows) {
        T sum = 0;
        for (const auto& of_one : of_warp) {
          sum += of_one[thread()];
        }
        sums_.at(j, down) += sum;
      }
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      if (own_row(r) < sums_.rows) {
        sums_.at(own_row(r), across) += of_rows_[r];
      }
    }
  }

  // The warp's rows meet 32 columns. Each lane starts at its own, and hands that column's sum on to
  // the lane that meets it next. It returns the sum of its own, which has then come round.
  template <Bounds Kind>
  __device__ T meet(const Point* others, Index left) {
    T of_rows[Rows] = {};
    T of_column = 0;
#pragma unroll 1
    for (int step = 0; step < warp_size; ++step) {
      const int column = (lane() + step) % warp_size;
      const Point other = others[column];
      T own = 0;
#pragma unroll
      for (int r = 0; r < Rows; ++r) {
        const T found = element_(paired(own_[r], other.at));
        const bool exists = Kind == Bounds::inside || max(own_row(r), left + column) < sums_.rows;
        of_rows[r] = fma(exists ? found : 0, other.weight, of_rows[r]);
        own = fma(exists ? found : 0, weights_[r], own);
      }
      of_column = from_any_lane(of_column + own, lane() + 1);
    }
#pragma unroll
    for (int r = 0; r < Rows; ++r) {
      of_rows_[r] += of_rows[r];
    }
    return of_column;
  }

  __device__ static T paired(const T (&a)[Depth], const T (&b)[Depth]) {
    T sum = 0;
#pragma unroll
    for (int k = 0; k < Depth; ++k) {
      const T step = a[k] - b[k];
      sum = How == Pairing::product ? fma(a[k], b[k], sum) : fma(step, step, sum);
    }
    return sum;
  }

  const Array<T>& points_;
  const StripSums<T>& sums_;
  const Element& element_;
  const Weight& weight_;
  Index top_ = 0;  // of the tile of rows
  T own_[Rows][Depth];
  T weights_[Rows];
  T of_rows_[Rows];
};

}  // namespace lazuli::detail::device
