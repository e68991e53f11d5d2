// Index arithmetic that the kernels share with the planner and the CPU back end.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

LAZULI_SHARED constexpr Index divide_up(Index a, Index b) { return (a + b - 1) / b; }

// Where a storage keeps element (i, j). Dense and band storage differ only in their strides. In
// packed storage each column starts one further, or one less far, than the one before.
struct IndexMap {
  Index row_stride;
  Index col_stride;
  Index stride_growth;

  LAZULI_SHARED constexpr Index operator()(Index i, Index j) const {
    return i * row_stride + j * col_stride + stride_growth * (j * (j + 1) >> 1);
  }
  bool operator==(const IndexMap&) const = default;
};

// The elements that a storage keeps: the diagonal, and so many diagonals on each side of it. A
// triangle is a band too. With a count of -1, the band stops short of the diagonal.
struct Band {
  Index rows;
  Index cols;
  Index below;
  Index above;

  [[nodiscard]] LAZULI_SHARED constexpr bool holds(Index i, Index j) const {
    return 0 <= i && i < rows && 0 <= j && j < cols && i - j <= below && j - i <= above;
  }
  bool operator==(const Band&) const = default;
};

// An element's row and column as one number, so that strides can walk from element to element.
inline constexpr Index next_column = Index{1} << 32;

template <class Matrix>
LAZULI_SHARED auto element_at(const Matrix& matrix, Index position) {
  const Index i = static_cast<int>(position);
  return matrix.or_zero(i, (position - i) >> 32);
}

// The two triangles and the whole matrix, for kernels that are specialised on theirs.
struct Upper {
  LAZULI_SHARED static constexpr bool holds(Index i, Index j) { return i <= j; }
  LAZULI_SHARED static constexpr IndexMap packed(Index /*n*/, Index inc) { return {inc, 0, inc}; }
};

struct Whole {
  LAZULI_SHARED static constexpr bool holds(Index /*i*/, Index /*j*/) { return true; }
};

struct Lower {
  LAZULI_SHARED static constexpr bool holds(Index i, Index j) { return i >= j; }
  LAZULI_SHARED static constexpr IndexMap packed(Index n, Index inc) {
    return {inc, n * inc, -inc};
  }
};

}  // namespace lazuli::detail::device
