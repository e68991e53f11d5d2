// A product with a sparse matrix. `Lanes` neighbouring threads share a row and sum it in a fixed
// order, for `Columns` columns of X at once.
#pragma once
#include <lazuli/codegen/skeletons/common/product.cuh>

namespace lazuli::detail::device {

// Adds the entries from `first` to before `end`, `Lanes` apart, times the columns from `left` on.
template <Use How, int Lanes, int Columns, class Stored, class T, class X>
__device__ void add_entries(const Csr<Stored>& a, Index first, Index end,
                            const ProductArgs<T, X>& with, Index left, T (&sums)[Columns][1]) {
  constexpr int depth = 4;  // entries that a thread has in flight
#pragma unroll 1
  for (; first < end; first += Index{Lanes} * depth) {
    int cols[depth];
    T values[depth];
#pragma unroll
    for (int d = 0; d < depth; ++d) {
      const Index entry = first + Index{Lanes} * d;
      cols[d] = entry < end ? a.cols[entry] : -1;
      values[d] = entry < end ? T{used(How, a.values[entry])} : T{};
    }
#pragma unroll
    for (int k = 0; k < depth * Columns; ++k) {
      const int d = k / Columns;
      const int c = k % Columns;
      const T x = cols[d] >= 0 ? with.x(cols[d], min(left + c, with.columns - 1)) : T{};
      sums[c][0] = multiply_add(values[d], x, sums[c][0]);
    }
  }
}

template <Use How, int Threads, int Lanes, int Columns, class Stored, class T, class X>
__device__ void multiply_by_rows(Index rows, const Csr<Stored>& a, const ProductArgs<T, X>& with) {
  const unsigned groups =
      Columns == 1 ? 1 : static_cast<unsigned>(divide_up(with.columns, Columns));
  const Index left = Index{blockIdx.x % groups} * Columns;
  const Index i = (Index{blockIdx.x / groups} * Threads + thread()) / Lanes;
  const Index first = i < rows ? a.starts[i] : 0;
  const Index end = i < rows ? a.starts[i + 1] : 0;
  const bool writes = i < rows && thread() % Lanes == 0;
  T old[Columns];
#pragma unroll
  for (int c = 0; c < Columns; ++c) {
    old[c] = writes && left + c < with.columns ? with.old(i, left + c) : T{};
  }
  T sums[Columns][1] = {};
  add_entries<How, Lanes>(a, first + thread() % Lanes, end, with, left, sums);
#pragma unroll
  for (int c = 0; c < Columns; ++c) {
    const T sum = sums_over_lanes<Lanes>(sums[c]);
    if (writes && left + c < with.columns) {
      with.write(i, left + c, sum, old[c]);
    }
  }
}

}  // namespace lazuli::detail::device
