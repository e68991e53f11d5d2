// The scaling of steps/shared/row_scales.cuh, for a column-major matrix on the host.
#pragma once

#include <lazuli/codegen/steps/shared/row_scales.cuh>

#include <algorithm>
#include <span>

namespace lazuli::detail::cpu_backend {

// Raises the size of each row to that of its element in this column.
template <class T, class R>
void measure_rows(const T* column, std::span<R> sizes) {
  R* const size = sizes.data();
#pragma omp simd
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const R own = device::rough_size(column[i]);
    size[i] = own > size[i] ? own : size[i];
  }
}

template <class T, class R>
void divide_rows(T* column, std::span<R> scales) {
  for (std::size_t i = 0; i < scales.size(); ++i) {
    column[i] = column[i] / scales[i];
  }
}

// Turns the sizes of the rows into their scales, and divides by those.
template <class T, class R>
void scale_rows(T* a, Index ld, std::span<R> sizes) {
  const Index n = std::ssize(sizes);
  const auto column_size = [&](Index j) {
    return device::size_of_line(n, [&](Index i) { return a[i + j * ld]; });
  };
  if (device::choose_row_scales(n, sizes.data(), column_size, device::Alone{})) {
    for (Index j = 0; j < n; ++j) {
      divide_rows(a + j * ld, sizes);
    }
  }
}

// Writes the scales again after their own end, in the order in which the swaps leave the rows.
template <class R, class Swaps>
void append_in_pivot_order(std::span<R> scales, const Swaps& swaps) {
  R* const exchanged = scales.data() + scales.size();
  std::ranges::copy(scales, exchanged);
  for (std::size_t k = 0; k < scales.size(); ++k) {
    std::swap(exchanged[k], exchanged[swaps[k] - 1]);
  }
}

}  // namespace lazuli::detail::cpu_backend
