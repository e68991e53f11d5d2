#include <lazuli/core/sparse/routines.hpp>

#include <lazuli/core/sparse/counting_sort.hpp>
#include <lazuli/core/sparse/triplets.hpp>

#include <algorithm>

namespace lazuli::detail {
namespace {

CsrArrays zeros_like(const CsrArrays& a, Shape shape) {
  return CsrArrays::with_room(shape, 0, a.values.type(), a.device());
}

}  // namespace

CsrArrays sparse_transpose(const CsrArrays& a) {
  if (a.nonzeros() == 0) {
    return zeros_like(a, a.shape.transposed());
  }
  return a.device().is_gpu() ? on_gpu::transpose(a) : on_cpu::transpose(a);
}

CsrArrays sparse_sum(const CsrArrays& a, double beta, const CsrArrays& b) {
  if (b.nonzeros() == 0) {
    return a;
  }
  check_sparse_size(a.shape, a.nonzeros() + b.nonzeros());
  return a.device().is_gpu() ? on_gpu::sum(a, beta, b) : on_cpu::sum(a, beta, b);
}

CsrArrays sparse_product(const CsrArrays& a, const CsrArrays& b) {
  if (a.nonzeros() == 0 || b.nonzeros() == 0) {
    return zeros_like(a.shape.empty() ? b : a, {a.shape.rows, b.shape.cols});
  }
  return a.device().is_gpu() ? on_gpu::product(a, b) : on_cpu::product(a, b);
}

Region rows_of_entries(const CsrArrays& a) {
  Region rows = Region::uninitialised({a.nonzeros(), 1}, int32_storage, col_major, a.device());
  if (a.nonzeros() > 0) {
    rows.claim(Access::writable);
    a.device().is_gpu() ? on_gpu::write_rows(a, ints_of(rows))
                        : on_cpu::write_rows(a, ints_of(rows));
  }
  return rows;
}

Region rows_by_level(const CsrArrays& a, Triangle triangle) {
  const Index n = a.shape.rows;
  const int* const starts = ints_of(a.starts);
  const auto words = [](Index size) {
    return Region::zeros({size, 1}, int32_storage, col_major, Device::cpu());
  };
  const Region room = words(2 * n + 1);
  const std::span levels(ints_of(room), n);
  for (Index k = 0; k < n; ++k) {
    const Index i = triangle == lower ? k : n - 1 - k;
    for (const int j : std::span(ints_of(a.cols) + starts[i], starts[i + 1] - starts[i])) {
      if (triangle == lower ? j < i : j > i) {
        levels[i] = std::max(levels[i], levels[j] + 1);
      }
    }
  }
  Region order = words(n + 1);
  ints_of(order)[n] = n > 0 ? std::ranges::max(levels) + 1 : 0;
  counting_sort(std::span<const int>(levels), std::span(ints_of(room) + n, n + 1),
                [&](int row, int position) { ints_of(order)[position] = row; });
  return order;
}

}  // namespace lazuli::detail
