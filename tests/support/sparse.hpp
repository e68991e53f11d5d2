// Sparse matrices for the tests.
#pragma once

#include "wrappers.hpp"

namespace support {

// About one element in `one_in`, and all of the first `full` rows and columns.
template <class T>
Reference scattered(Index rows, Index cols, Index one_in, Index full = 0) {
  const Reference a = random_reference<T>(rows, cols);
  return Reference::NullaryExpr(rows, cols, [&](Index i, Index j) {
    return std::min(i, j) < full || (i * 31 + j * 17 + i * j) % one_in == 0 ? a(i, j) : Wide(0);
  });
}

// From the last element to the first.
template <class T>
lazuli::Sparse<T> sparse_of(const Reference& a) {
  std::vector<Index> rows;
  std::vector<Index> cols;
  std::vector<T> values;
  for (Index k = a.size(); k-- > 0;) {
    if (a(k) != Wide(0)) {
      rows.push_back(k % a.rows());
      cols.push_back(k / a.rows());
      values.push_back(lazuli::detail::narrow<T>(cdouble(a(k))));
    }
  }
  return {a.rows(), a.cols(), rows, cols, values};
}

// The second differences of n points.
template <class T = float>
lazuli::Sparse<T> differences(Index n) {
  std::vector<int> rows;
  std::vector<int> cols;
  std::vector<T> values;
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(i - 1, 0); j <= i + 1 && j < n; ++j) {
      rows.push_back(i);
      cols.push_back(j);
      values.push_back(i == j ? 2 : -1);
    }
  }
  return {n, n, rows, cols, values};
}

// Rows of every kind that a tile meets: some far longer than one, a full one, short ones, and a
// long stretch of empty ones.
template <class T>
Reference uneven(Index rows, Index cols) {
  const Reference a = random_reference<T>(rows, cols);
  return Reference::NullaryExpr(rows, cols, [&](Index i, Index j) {
    const Index one_in = i % 67 == 0 ? 2 : 3 + i * 37 % 300;
    const bool is_stored =
        (i < rows / 2 || i > rows - 9) && (i * 31 + j * 17 + i * j / 3) % one_in == 0;
    if (i == 5 || i == rows - 1) {
      return Wide(1 + j % 3);
    }
    return is_stored ? a(i, j) : Wide(0);
  });
}

inline bool visits_zeros(const lazuli::Plan& plan) {
  return has_rewrite(lazuli::Rewrite::Kind::densifying, plan);
}

}  // namespace support
