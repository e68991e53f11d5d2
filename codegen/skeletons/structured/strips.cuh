// A product with a band. A block has a strip of results to itself. It copies the elements that they
// need to shared memory, along the storage's grain, and its threads then sum along rows. Zeros
// stand for whatever is outside the matrix.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// A block writes `Height` elements of one column of Y, and takes `Width` diagonals at a time.
// `Height` and `Threads` are powers of two.
template <class T, Reading Read, class X, BandLayout Along, int Below, int Above, int Threads,
          int Height, int Width>
class Strip {
 public:
  __device__ Strip(const Mapped<T>& a, const ProductArgs<T, X>& with)
      : a_(a),
        with_(with),
        top_(Index{blockIdx.x / static_cast<unsigned>(with.columns)} * Height),
        column_(blockIdx.x % static_cast<unsigned>(with.columns)) {}

  __device__ void run() const {
    // The old Y is asked for first, so that the block waits for memory only once.
    T old[rows_per_thread];
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
      old[k] = writes(k) ? with_.old(top_ + row(k), column_) : T{};
    }
    T sums[rows_per_thread] = {};
#pragma unroll 1
    for (int first = -Above; first <= Below; first += Width) {
      if constexpr (reads_direct && reads_transposed && Width > Below + Above) {
        add<Sums::both>(first, sums);
      } else {
        if constexpr (reads_direct) {
          add<Sums::rows>(first, sums);
        }
        if constexpr (reads_transposed) {
          add<Sums::cols>(first, sums);
        }
      }
    }
    if constexpr (parts > 1) {
      sums[0] = sum_of_parts<Height, parts>(sums[0]);
    }
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
      if (writes(k)) {
        with_.write(top_ + row(k), column_, sums[k], old[k]);
      }
    }
  }

 private:
  static constexpr bool reads_direct = Read.direct != Use::none;
  static constexpr bool reads_transposed = Read.transposed != Use::none;
  static constexpr int rows_per_thread = divide_up(Height, Threads);
  static constexpr int parts = divide_up(Threads, Height);  // of a row, each with its thread

  // What is copied. The strip's rows cut a parallelogram from the storage, whose tip wraps around
  // to make a rectangle. With its columns too, it is their rectangle and the tip beside it.
  enum class Sums : unsigned char { rows, cols, both };

  template <Sums Kind>
  struct Staged {
    static constexpr int tip = Kind == Sums::both ? Below + Above : 0;
    static constexpr int breadth = Along == BandLayout::one_column ? 1 : Height + tip;

    T a[breadth][Width | 1];  // by columns; an odd pitch spreads a diagonal over the banks
    T x[Height + tip + Width - 1];
  };

  __device__ static int row(int k) { return thread() % Height + k * Threads; }

  // Only the last diagonals can fall short of the width.
  __device__ static bool exists(int below) {
    return (Below + Above + 1) % Width == 0 || below <= Below;
  }

  [[nodiscard]] __device__ bool writes(int k) const {
    return thread() < Height && top_ + row(k) < (reads_direct ? a_.band.rows : a_.band.cols);
  }

  // The diagonals on which i - j runs from `first` on.
  template <Sums Kind>
  __device__ void add(int first, T (&sums)[rows_per_thread]) const {
    auto& staged = *shared_memory<Staged<Kind>>();
    const Index reach = Index{Below} + Above + Width;
    if (top_ >= reach && top_ + Height + reach <= min(a_.band.rows, a_.band.cols)) {
      stage<Bounds::inside>(first, staged);
    } else {
      stage<Bounds::checked>(first, staged);
    }
    finish_copies();
#pragma unroll
    for (int k = 0; k < rows_per_thread; ++k) {
      sums[k] = sums[k] + row_sum(row(k), first, staged);
    }
    if (Width <= Below + Above) {
      __syncthreads();
    }
  }

  // Where the staged X starts, from the top.
  template <Sums Kind>
  __device__ static int x_start(int first) {
    if (Kind == Sums::both) {
      return -Below - Above;
    }
    return Kind == Sums::rows ? 1 - Width - first : first;
  }

  template <Bounds Checks, Sums Kind>
  __device__ void stage(int first, Staged<Kind>& staged) const {
    constexpr unsigned breadth = Staged<Kind>::breadth;
    constexpr int unrolled = Checks == Bounds::inside ? 64 : 4;
    const T* corner = &a_(top_, top_);
#pragma unroll unrolled
    for (unsigned base = 0; base < breadth * Width; base += Threads) {
      const unsigned k = base + threadIdx.x;
      const auto c = static_cast<int>(Along == BandLayout::columns ? k / Width : k % breadth);
      const auto d = static_cast<int>(Along == BandLayout::columns ? k % Width : k / breadth);
      const int below = first + d;
      const int wrapped = ((c + below) & (Height - 1)) - below;
      const int col = Kind == Sums::rows ? wrapped : c - (Kind == Sums::both ? Below : 0);
      const bool is_held = Checks == Bounds::inside || Along == BandLayout::one_column
                               ? exists(below)
                               : a_.band.holds(top_ + col + below, top_ + col);
      if (base + Threads <= breadth * Width || k < breadth * Width) {
        start_copy(staged.a[c][d],
                   is_held ? corner + col * a_.map(1, 1) + a_.map(below, 0) : a_.origin, is_held);
      }
    }
    stage_x<Checks>(first, staged);
  }

  template <Bounds Checks, Sums Kind>
  __device__ void stage_x(int first, Staged<Kind>& staged) const {
    constexpr int length = sizeof staged.x / sizeof(T);
#pragma unroll
    for (int base = 0; base < length; base += Threads) {
      const int k = base + thread();
      const Index i = top_ + x_start<Kind>(first) + k;
      const bool is_held =
          Checks == Bounds::inside || (0 <= i && i < (reads_direct ? a_.band.cols : a_.band.rows));
      if (base + Threads <= length || k < length) {
        if constexpr (is_same<X, Strided<T>>) {
          start_copy(staged.x[k], &with_.x(is_held ? i : 0, column_), is_held);
        } else {
          staged.x[k] = is_held ? with_.x(i, column_) : T{};
        }
      }
    }
  }

  template <Sums Kind>
  __device__ static T row_sum(int r, int first, const Staged<Kind>& staged) {
    const T* x = staged.x - x_start<Kind>(first) + r;
    const auto term = [](Use use, int below, T a, T factor, T sum) {
      return below == 0 && Read.diagonal != OnDiagonal::like_the_rest
                 ? sum + diagonal_term(Read, a, factor)
                 : multiply_add(used(use, a), factor, sum);
    };
    T sum{};
#pragma unroll
    for (int step = 0; step < Width; step += parts) {
      const int d = step + (parts > 1 ? thread() / Height : 0);
      const int below = first + d;
      const bool is_in_band = (step + parts <= Width || d < Width) && exists(below);
      if (Kind != Sums::cols && is_in_band) {
        const int c = Kind == Sums::both ? Below + r - below : (r - below) & (Height - 1);
        sum = term(Read.direct, below, staged.a[Along == BandLayout::one_column ? 0 : c][d],
                   x[-below], sum);
      }
      if (Kind != Sums::rows && is_in_band && (below != 0 || !reads_direct)) {
        sum = term(Read.transposed, below, staged.a[Kind == Sums::both ? Below + r : r][d],
                   x[below], sum);
      }
    }
    return sum;
  }

  Mapped<T> a_;
  ProductArgs<T, X> with_;
  Index top_;
  Index column_;
};

}  // namespace lazuli::detail::device
