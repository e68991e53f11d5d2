// LAPACK's factorisations of bands, with the scaling and the tests that a dense matrix gets.
#include <lazuli/codegen/cpu/band_singularity.hpp>
#include <lazuli/codegen/cpu/row_scales.hpp>

#include <atomic>

namespace lazuli::detail::cpu_backend {
namespace {

template <class E>
class BandFactorisation : BandSizes {
 public:
  BandFactorisation(const FactoriseBand& call, const Bindings& bindings)
      : BandSizes(call.factors), call_(call), bindings_(bindings) {}

  void run() {
    *bindings_.pointer<Index>(call_.non_finite) = copy_and_count_non_finite();
    const int info = is_lu_ ? by_lu() : by_cholesky();
    *bindings_.pointer<int>(call_.info) = info;
    *bindings_.pointer<Index>(call_.dependent) =
        is_lu_ || info == 0 ? BandSingularity<E>(call_, swaps_, bindings_).dependent_column() : 0;
  }

 private:
  using T = Computed<E>;
  using R = Real<E>;

  [[nodiscard]] Index top_of(Index j) const { return std::max<Index>(j - above_, 0); }
  [[nodiscard]] Index end_of(Index j) const { return std::min(j + below_ + 1, n_); }

  // Non-finite elements become zeros, and so does the room for U's further diagonals. A Hermitian
  // diagonal has no imaginary part.
  [[nodiscard]] Index copy_and_count_non_finite() const {
    std::atomic<Index> count = 0;
    parallel_ranges(n_, call_.factors.storage.shape().size(), [&](Index first, Index last) {
      Index own = 0;
      for (Index j = first; j < last; ++j) {
        for (Index i = std::max<Index>(j - reach_, 0); i < top_of(j); ++i) {
          factors_(i, j) = T{};
        }
        for (Index i = top_of(j); i < end_of(j); ++i) {
          const T element = is_lu_ || i != j
                                ? matrix_(i, j)
                                : device::Convert<T>::from(device::real(matrix_(i, j)));
          const bool is_finite = device::is_finite(element);
          factors_(i, j) = is_finite ? element : T{};
          own += is_finite ? 0 : 1;
        }
      }
      count += own;
    });
    return count;
  }

  void scale_rows(std::span<R> scales) const {
    parallel_ranges(n_, call_.diagonals.shape().size(), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        const Index left = std::max<Index>(i - below_, 0);
        scales[i] = device::size_of_line(std::min(i + above_ + 1, n_) - left,
                                         [&](Index k) { return factors_(i, left + k); });
      }
    });
    const auto column_size = [&](Index j) {
      return device::size_of_line(end_of(j) - top_of(j),
                                  [&](Index k) { return factors_(top_of(j) + k, j); });
    };
    if (device::choose_row_scales(n_, scales.data(), column_size, device::Alone{})) {
      for (Index j = 0; j < n_; ++j) {
        for (Index i = top_of(j); i < end_of(j); ++i) {
          factors_(i, j) = factors_(i, j) / scales[i];
        }
      }
    }
  }

  int by_lu() {
    const std::span scales(bindings_.pointer<R>(call_.row_scales.value()), n_);
    scale_rows(scales);
    swaps_.resize(static_cast<std::size_t>(n_));
    const int n = narrowed(n_);
    const int info =
        call_.factors.is_tridiagonal()
            ? with_diagonals<E>(call_.factors, bindings_,
                                [&](auto... diagonals) {
                                  return routine_for<E>(lapack::gttrf)(n, diagonals...,
                                                                       swaps_.data());
                                })
            : routine_for<E>(lapack::gbtrf)(LAPACK_COL_MAJOR, n, n, narrowed(below_),
                                            narrowed(above_), storage(), ld(), swaps_.data());
    std::ranges::copy(swaps_, bindings_.pointer<Index>(call_.swaps.value()));
    append_in_pivot_order(scales, swaps_);
    return info;
  }

  [[nodiscard]] int by_cholesky() const {
    const int info = routine_for<E>(lapack::pbtrf)(LAPACK_COL_MAJOR, 'L', narrowed(n_),
                                                   narrowed(below_), storage(), ld());
    return lapack::with_failed_pivot(info, n_, storage(), ld());
  }

  [[nodiscard]] E* storage() const { return bindings_.pointer<E>(call_.factors.storage); }
  [[nodiscard]] int ld() const { return narrowed(call_.factors.storage.shape().rows); }

  const FactoriseBand& call_;
  const Bindings& bindings_;
  StoredBand<const T> matrix_{call_.diagonals, above_, bindings_};
  StoredBand<T> factors_{call_.factors.storage, reach_, bindings_};
  lapack::Swaps swaps_;
};

}  // namespace

void run(const FactoriseBand& call, const Bindings& bindings) {
  with_blas_type(call.diagonals.type,
                 [&]<class T>(T /*zero*/) { BandFactorisation<T>(call, bindings).run(); });
}

void run(const SolveBand& call, const Bindings& bindings) {
  const lapack::Swaps swaps =
      lapack::swaps_from(bindings.pointer<Index>(call.swaps), call.factors.order());
  with_blas_type(call.b.array.type, [&]<class T>(T /*zero*/) {
    solve_with(call.factors, swaps, call.op, bindings.pointer<T>(call.b.address),
               call.b.array.shape().cols, call.b.ld, bindings);
  });
}

}  // namespace lazuli::detail::cpu_backend
