// A sparse matrix as compressed rows, whose columns are sorted and distinct.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

struct CsrPattern {
  const int* starts;  // of each row, and the end of the last
  const int* cols;

  // The entry at that position, or -1.
  [[nodiscard]] LAZULI_SHARED int find(Index i, Index j) const {
    int low = starts[i];
    for (int high = starts[i + 1]; low < high;) {
      const int middle = low + (high - low) / 2;
      if (cols[middle] == j) {
        return middle;
      }
      if (cols[middle] < j) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return -1;
  }

  // The first column from j on in which row i has no entry.
  [[nodiscard]] LAZULI_SHARED Index gap_from(Index i, Index j) const {
    const int first = find(i, j);
    int low = first;
    for (int high = first < 0 ? first : starts[i + 1]; low < high;) {
      const int middle = low + (high - low) / 2;
      if (cols[middle] - j == middle - first) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return j + (low - first);
  }
};

template <class T>
struct Csr {
  CsrPattern pattern;
  const T* values;

  [[nodiscard]] LAZULI_SHARED T or_zero(Index i, Index j) const {
    const int entry = pattern.find(i, j);
    return entry < 0 ? T{} : values[entry];
  }
};

}  // namespace lazuli::detail::device
