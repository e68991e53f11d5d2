// How a block reads the rows of a band and of its right sides, and writes the unknowns.
#pragma once
#include <lazuli/codegen/skeletons/batch/stacks.cuh>
#include <lazuli/codegen/skeletons/common/divisor.cuh>
#include <lazuli/codegen/steps/shared/mapped.cuh>
#include <lazuli/codegen/steps/shared/stairs.cuh>

namespace lazuli::detail::device::stairs {

// Each of these gives the address of row i's element on diagonal d, counted from the lowest.
template <class T>
struct EvenDiagonals {
  const T* first;
  Index row_stride;
  Index diagonal_stride;

  __device__ const T* operator()(Index i, int d) const {
    return first + i * row_stride + d * diagonal_stride;
  }
};

template <class T>
struct SeparateDiagonals {
  struct Diagonal {
    const T* first;
    Index row_stride;
  };

  Diagonal lowest;
  Diagonal middle;
  Diagonal highest;

  __device__ const T* operator()(Index i, int d) const {
    const Diagonal& other = d == 1 ? middle : highest;
    const Diagonal& own = d == 0 ? lowest : other;
    return own.first + i * own.row_stride;
  }
};

template <class T, class Diagonals>
struct System {
  Diagonals diagonals;
  Band stored;  // what may be read of them
  Use use;
  OnDiagonal on_diagonal;
  Stack<T*> b;  // null for the identity
  Stack<T*> x;
  Index columns;
  // These three have an element for each row, and are written only where they are needed.
  RealOf<T>* row_scales;
  RealOf<T>* column_sizes;
  T* trial;
};

// What a sweep solves for.
enum class RightSide : unsigned char {
  given,
  probe,    // random numbers, as large as the rows would be were the columns even
  product,  // of the matrix and the probe's solution, in twice the precision
};

// From -1/2 to 1. Their mean is not 0, since rounding errors among equal elements have a bias too.
template <class R>
__device__ R random_number(Index i) {
  unsigned bits = static_cast<unsigned>(i + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return static_cast<R>(with_bits_of<float>(bits >> 9 | 0x3f800000U) * 1.5F - 2);
}

// A sum of products that keeps its rounding errors.
template <class R>
struct ExactSum {
  R sum = 0;
  R errors = 0;

  __device__ void add(R a, R b) {
    const R product = a * b;
    const R next = sum + product;
    const R taken = next - sum;
    errors += (sum - (next - taken)) + (product - taken) + fma(a, b, -product);
    sum = next;
  }
};

// The rows from `top` on, in memory that is near. The rows after the band's last are the
// identity's.
template <class T, class Diagonals, Pivoting How, int Threads>
class StagedRows {
 public:
  using R = RealOf<T>;

  __device__ StagedRows(const System<T, Diagonals>& system, Sizes sizes, int flights, Index top,
                        T* room)
      : of_(system),
        sizes_(sizes),
        plane_(sizes.staged_size(flights) / (sizes.width() + 1 + sizes.sides)),
        top_(top),
        room_(room) {}

  // Row r's elements on each diagonal, and then those of the right sides. The gaps keep the rows of
  // neighbouring flights off each other's banks.
  [[nodiscard]] __device__ T& at(int flight, int r, int d) const {
    return room_[d * plane_ + flight * (sizes_.flight_rows() + 1) + r];
  }
  [[nodiscard]] __device__ T& at(unsigned r, int d) const {
    return room_[d * plane_ + r + r / sizes_.flight_rows()];
  }

  // Elements of a diagonal or of a column, for the rows from `first` to `end`. The others are
  // zeros.
  struct Line {
    const T* of_row_0;
    Index stride;
    Index first;
    Index end;

    __device__ T operator[](Index i) const {
      return first <= i && i < end ? of_row_0[i * stride] : T{};
    }
  };

  // As it is stored.
  [[nodiscard]] __device__ static Line diagonal(const System<T, Diagonals>& system, Sizes sizes,
                                                int d) {
    const Index right = d - sizes.below;
    const bool is_mirrored = How == Pivoting::definite && right > 0;
    const int stored = is_mirrored ? 2 * sizes.below - d : d;
    const bool exists =
        sizes.below - stored <= system.stored.below && stored - sizes.below <= system.stored.above;
    return {system.diagonals(is_mirrored ? right : 0, stored),
            system.diagonals(1, stored) - system.diagonals(0, stored), max(-right, Index{0}),
            exists ? system.stored.rows - max(right, Index{0}) : 0};
  }

  // For a block whose threads each have a flight. Nearly all have whole lines to copy, and for
  // those every address but the first is a constant.
  __device__ void start_loading(int rows, Index first_side) const {
#pragma unroll
    for (int d = 0; d <= sizes_.width() + sizes_.sides; ++d) {
      const Line line = line_of(d, first_side);
      if (line.first <= top_ && top_ + Index{Threads} * sizes_.flight_rows() <= line.end) {
        const T* from = line.of_row_0 + (top_ + thread()) * line.stride;
        T* const to = &at(threadIdx.x, d);
#pragma unroll
        for (int k = 0; k < sizes_.flight_rows(); ++k, from += Threads * line.stride) {
          start_copy(to[Index{k} * (Threads + Threads / sizes_.flight_rows())], from, true);
        }
      } else {
#pragma unroll 4
        for (int r = thread(); r < rows; r += Threads) {
          at(r, d) = line[top_ + r];
        }
      }
    }
  }

  // For a block that has one flight.
  __device__ void load(int rows, Index first_side) const {
    const int lines = sizes_.width() + 1 + sizes_.sides;
#pragma unroll 4
    for (int e = thread(); e < rows * lines; e += Threads) {
      at(e / lines, e % lines) = line_of(e % lines, first_side)[top_ + e / lines];
    }
  }

  // Whether so many rows stand for what is stored.
  [[nodiscard]] __device__ bool are_literal(int rows) const {
    return is_same<T, R> && top_ + rows <= order() && of_.on_diagonal != OnDiagonal::unit &&
           of_.b.first != nullptr;
  }

  // Makes a row what it stands for.
  __device__ void interpret(int flight, int r, Index first_side) const {
    const int width = sizes_.width();
    const Index i = row_of(flight, r);
    T& middle = at(flight, r, sizes_.below);
    if (i >= order() || of_.on_diagonal == OnDiagonal::unit) {
      middle = T{1};
    }
    if constexpr (!is_same<T, R>) {
#pragma unroll
      for (int d = 0; d <= width; ++d) {
        const bool is_mirrored = How == Pivoting::definite && d > sizes_.below;
        T& element = at(flight, r, d);
        element = is_mirrored != (of_.use == Use::conjugated) ? conj(element) : element;
      }
      middle = How == Pivoting::definite ? T{real(middle)} : middle;
    }
    if (of_.b.first == nullptr && 0 <= i - first_side && i - first_side < sizes_.sides) {
      at(flight, r, width + 1 + static_cast<int>(i - first_side)) = T{1};
    }
  }

  [[nodiscard]] __device__ bool is_all_finite(int flight, int r) const {
    T zero{};
#pragma unroll
    for (int d = 0; d <= sizes_.width(); ++d) {
      zero = multiply_add(at(flight, r, d), T{}, zero);
    }
    return is_zero(zero);
  }

  [[nodiscard]] __device__ R size(int flight, int r) const {
    return size_of_line(sizes_.width() + 1,
                        [&](Index d) { return at(flight, r, static_cast<int>(d)); });
  }

  [[nodiscard]] __device__ int count_non_finite(int flight, int r) const {
    int count = 0;
#pragma unroll 1
    for (int d = 0; d <= (How == Pivoting::definite ? sizes_.below : sizes_.width()); ++d) {
      count += is_finite(at(flight, r, d)) ? 0 : 1;
    }
    return count;
  }

  __device__ void scale(int flight, int r, R by) const {
#pragma unroll
    for (int d = 0; d <= sizes_.width() + sizes_.sides; ++d) {
      at(flight, r, d) = at(flight, r, d) * by;
    }
  }

  __device__ void replace_first_side(int flight, int r, RightSide side) const {
    const Index i = row_of(flight, r);
    R largest = 0;
    ExactSum<R> parts[2];
#pragma unroll 1
    for (int d = 0; d <= sizes_.width(); ++d) {
      const Index j = i + d - sizes_.below;
      const T a = at(flight, r, d);
      if (0 <= j && j < order() && side == RightSide::probe) {
        largest = fmax(largest, rough_size(a) * scale_for(of_.column_sizes[j]));
      } else if (0 <= j && j < order()) {
        const T x = of_.trial[j];
        parts[0].add(real(a), real(x));
        if constexpr (!is_same<T, R>) {
          parts[0].add(-a.im, x.im);
          parts[1].add(a.re, x.im);
          parts[1].add(a.im, x.re);
        }
      }
    }
    T product{parts[0].sum + parts[0].errors};
    if constexpr (!is_same<T, R>) {
      product.im = parts[1].sum + parts[1].errors;
    }
    at(flight, r, sizes_.width() + 1) =
        side == RightSide::probe ? T{largest * random_number<R>(i)} : product;
  }

  // Element (i, j) of stair k of a flight. Its last side is the probe.
  [[nodiscard]] __device__ T stair(int flight, int k, int i, int j) const {
    const int width = sizes_.width();
    const int r = k * width + i;
    if (j < 2 * width) {
      return i <= j && j <= i + width ? at(flight, r, j - i) : T{};
    }
    return j - 2 * width < sizes_.sides ? at(flight, r, j - width + 1)
                                        : T{size(flight, r) * random_number<R>(row_of(flight, r))};
  }

  // The unknowns take the place of the right sides. Each lies so many rows below its own as there
  // are diagonals below the main one. Calls visit(i, side, unknown).
  template <class Visit>
  __device__ void for_each_unknown(int rows, const Visit& visit) const {
    const unsigned end = nearest(order() + sizes_.below, rows);
#pragma unroll 4
    for (unsigned r = nearest(sizes_.below, rows) + threadIdx.x; r < end; r += Threads) {
#pragma unroll
      for (int side = 0; side < sizes_.sides; ++side) {
        visit(top_ - sizes_.below + r, side, at(r, sizes_.width() + 1 + side));
      }
    }
  }

  // The place of the band's row i among so many staged ones, or the end that is nearest to it.
  [[nodiscard]] __device__ int nearest(Index i, int rows) const {
    return static_cast<int>(min(max(i - top_, Index{0}), Index{rows}));
  }

  [[nodiscard]] __device__ Index row_of(int flight, int r) const {
    return top_ + (flight * sizes_.flight_rows() + r);
  }

 private:
  [[nodiscard]] __device__ Line line_of(int d, Index first_side) const {
    const Index side = first_side + d - sizes_.width() - 1;
    const bool exists = side < of_.columns && of_.b.first != nullptr;
    return d <= sizes_.width()
               ? diagonal(of_, sizes_, d)
               : Line{&of_.b(0, 0, side), of_.b.row_stride, 0, exists ? order() : 0};
  }

  [[nodiscard]] __device__ Index order() const { return of_.stored.rows; }

  const System<T, Diagonals>& of_;
  Sizes sizes_;
  int plane_;
  Index top_;
  T* room_;
};

}  // namespace lazuli::detail::device::stairs
