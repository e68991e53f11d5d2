// How a gather finds an element of an array, on either device.
#pragma once
#include <lazuli/codegen/element/shared.cuh>

namespace lazuli::detail::device {

// A gather reads nothing outside these, whatever its position, and gives 0 there.
struct TableBounds {
  Index rows;
  Index cols;
  Index count;
  Index row_stride;
  Index col_stride;
  Index member_stride;

  LAZULI_SHARED static bool is_below(Index position, Index size) {
    return static_cast<unsigned long>(position) < static_cast<unsigned long>(size);
  }

  template <class AtOffset>
  [[nodiscard]] LAZULI_SHARED auto gather(const AtOffset& element, Index i, Index j) const {
    return is_below(i, rows) && is_below(j, cols) ? element(i * row_stride + j * col_stride)
                                                  : decltype(element(0)){};
  }

  template <class AtOffset>
  [[nodiscard]] LAZULI_SHARED auto gather(const AtOffset& element, Index i, Index j,
                                          Index k) const {
    return is_below(i, rows) && is_below(j, cols) && is_below(k, count)
               ? element(i * row_stride + j * col_stride + k * member_stride)
               : decltype(element(0)){};
  }
};

}  // namespace lazuli::detail::device
