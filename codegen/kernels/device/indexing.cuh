// Index arithmetic that the kernels share with the CPU back end and the tests.
#pragma once
#include "shared.cuh"

namespace lazuli::detail::device {

LAZULI_SHARED constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

// BLAS packed storage of an n×n triangle: element (i, j) is at column_start(n, j) + i.
struct PackedUpper {
  LAZULI_SHARED static constexpr bool holds(Index i, Index j) { return i <= j; }
  LAZULI_SHARED static constexpr Index column_start(Index /*n*/, Index j) {
    return j * (j + 1) / 2;
  }
};

struct PackedLower {
  LAZULI_SHARED static constexpr bool holds(Index i, Index j) { return i >= j; }
  LAZULI_SHARED static constexpr Index column_start(Index n, Index j) {
    return j * (2 * n - j - 1) / 2;
  }
};

// Where a symmetric matrix keeps (i, j), whichever side of the diagonal that is.
template <class Packing>
LAZULI_SHARED constexpr Index symmetric_offset(Index n, Index i, Index j) {
  return Packing::holds(i, j) ? Packing::column_start(n, j) + i : Packing::column_start(n, i) + j;
}

}  // namespace lazuli::detail::device
