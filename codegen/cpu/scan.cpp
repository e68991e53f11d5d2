#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {
namespace {

template <class T, class Total>
void scan_columns(const Scan& call, const Bindings& bindings) {
  const T* from = bindings.pointer<T>(call.from);
  T* to = bindings.pointer<T>(call.to);
  const Shape shape = call.to.shape();
  // Columns that lie side by side are summed together, so that each cache line is used whole.
  constexpr Index most_together = 256;
  const Index together = call.to.layout() == row_major ? most_together : 1;
  parallel_ranges(shape.cols, shape.size(), [&](Index first, Index last) {
    std::array<Total, most_together> totals{};
    for (Index left = first; left < last; left += together) {
      const Index right = std::min(left + together, last);
      std::fill_n(totals.begin(), right - left, Total{});
      for (Index i = 0; i < shape.rows; ++i) {
        for (Index j = left; j < right; ++j) {
          Total& total = totals[static_cast<std::size_t>(j - left)];
          total += static_cast<Total>(from[call.from.strided.offset(i, j)]);
          to[call.to.strided.offset(i, j)] = static_cast<T>(total);
        }
      }
    }
  });
}

}  // namespace

void run(const Scan& call, const Bindings& bindings) {
  if (call.to.type == ElementType::index) {
    return scan_columns<Index, Index>(call, bindings);
  }
  with_blas_type(call.to.type, [&]<class T>(T /*zero*/) {
    using Total = std::conditional_t<is_complex_v<T>, std::complex<double>, double>;
    scan_columns<T, Total>(call, bindings);
  });
}

}  // namespace lazuli::detail::cpu_backend
