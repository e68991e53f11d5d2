// Substitution in a sparse triangle, without a barrier between its levels. Warps take the rows in
// an order in which each comes after those that it needs, and wait for just those.
//
// An element of X is its own flag: until it is solved, it holds a NaN that no result has.
#pragma once
#include <lazuli/codegen/skeletons/common/access.cuh>
#include <lazuli/codegen/skeletons/common/lanes.cuh>
#include <lazuli/codegen/steps/shared/csr.cuh>

namespace lazuli::detail::device {

// `Width` lanes share a row for one column.
template <class T, class Stored, class Half, int Width>
struct SparseTriangle {
  Csr<Stored> a;
  Strided<Stored> diagonal;
  const int* order;  // and then the number of levels
  Strided<T> b;
  Strided<T> x;
  Index rows;
  Index columns;
  unsigned long long* tasks_taken;

  __device__ void mark_unsolved() const {
    const Index k = Index{blockIdx.x} * blockDim.x + thread();
    if (k < rows * columns) {
      memset(&x(k % rows, k / rows), 0xff, sizeof(T));
    }
    if (k == 0) {
      *tasks_taken = 0;
    }
  }

  __device__ void solve() const {
    constexpr int teams = warp_size / Width;
    // Warps that are many levels ahead would only slow the others down with their polling.
    if (Index{blockIdx.x} * blockDim.x / Width > levels_in_flight * rows * columns / order[rows]) {
      return;
    }
    for (;;) {
      const auto first =
          static_cast<Index>(Warp::from(lane() == 0 ? atomicAdd(tasks_taken, teams) : 0ULL, 0));
      if (first >= rows * columns) {
        return;
      }
      const Index task = min(first + lane() / Width, rows * columns - 1);
      solve_row(order[task / columns], task % columns, task == first + lane() / Width);
    }
  }

 private:
  using R = decltype(real(T{}));
  static constexpr int parts = sizeof(T) / sizeof(R);
  static constexpr int depth = 4;
  static constexpr Index levels_in_flight = 12;

  // The mark has every bit set. Without its sign it is still a NaN.
  __device__ static auto bits_of(R part) {
    if constexpr (is_same<R, float>) {
      return with_bits_of<unsigned>(part);
    } else {
      return with_bits_of<unsigned long long>(part);
    }
  }
  __device__ static bool is_mark(R part) { return ~bits_of(part) == 0; }

  // The parts of a complex element may arrive one after the other.
  __device__ static bool read_if_solved(const T& element, T& value) {
    R read[parts];
#pragma unroll
    for (int k = 0; k < parts; ++k) {
      read[k] = reinterpret_cast<const volatile R*>(&element)[k];
    }
    memcpy(&value, read, sizeof value);
    return !is_mark(read[0]) && !is_mark(read[parts - 1]);
  }

  __device__ static void publish(T& element, T value) {
    R written[parts];
    memcpy(written, &value, sizeof value);
#pragma unroll
    for (int k = 0; k < parts; ++k) {
      reinterpret_cast<volatile R*>(&element)[k] =
          is_mark(written[k]) ? with_bits_of<R>(bits_of(written[k]) / 2) : written[k];
    }
  }

  // A row may need another of the same warp, so no lane ever waits by itself.
  __device__ void solve_row(Index i, Index column, bool exists) const {
    const T right = b(i, column);
    const Stored divisor = diagonal(i, 0);
    const unsigned end = exists ? a.pattern.starts[i + 1] : 0;
    unsigned first = a.pattern.starts[i] + Lanes<Width>::rank();
    bool is_open = exists;
    T sum{};
    while (Warp::any(is_open)) {
      if (first < end && add_if_solved(i, column, first, end, sum)) {
        first += Width * depth;
      }
      const T total = Lanes<Width>::total(sum);
      if (!Lanes<Width>::any(first < end) && is_open) {
        if (Lanes<Width>::rank() == 0) {
          publish(x(i, column), (right - total) / divisor);
        }
        is_open = false;
      }
    }
  }

  // It adds a few of the lane's terms, or none.
  __device__ bool add_if_solved(Index i, Index column, unsigned first, unsigned end, T& sum) const {
    T more = sum;
    bool are_solved = true;
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const unsigned entry = min(first + d * Width, end - 1);
      const Index j = a.pattern.cols[entry];
      const T factor{a.values[entry]};
      const bool counts = first + d * Width < end && j != i && Half::holds(i, j);
      T known{};
      are_solved = (!counts || read_if_solved(x(j, column), known)) && are_solved;
      more = counts ? multiply_add(factor, known, more) : more;
    }
    sum = are_solved ? more : sum;
    return are_solved;
  }
};

}  // namespace lazuli::detail::device
