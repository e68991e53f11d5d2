// A sparse matrix as compressed rows, whose columns are sorted and distinct.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

template <class T>
struct Csr {
  const int* starts;  // of each row, and the end of the last
  const int* cols;
  const T* values;

  [[nodiscard]] LAZULI_SHARED T or_zero(Index i, Index j) const {
    int low = starts[i];
    for (int high = starts[i + 1]; low < high;) {
      const int middle = low + (high - low) / 2;
      if (cols[middle] == j) {
        return values[middle];
      }
      if (cols[middle] < j) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return T{};
  }
};

}  // namespace lazuli::detail::device
