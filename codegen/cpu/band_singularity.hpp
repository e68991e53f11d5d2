// Finds whether a factorised band is singular to working precision.
#pragma once

#include <lazuli/codegen/cpu/band_storage.hpp>
#include <lazuli/codegen/cpu/maps.hpp>

#include <algorithm>
#include <atomic>
#include <random>
#include <ranges>
#include <vector>

namespace lazuli::detail::cpu_backend {

template <class E>
class BandSingularity : BandSizes {
 public:
  BandSingularity(const FactoriseBand& call, const lapack::Swaps& swaps, const Bindings& bindings)
      : BandSizes(call.factors), call_(call), swaps_(swaps), bindings_(bindings) {}

  // As PivotTest gives it.
  [[nodiscard]] Index dependent_column() const {
    constexpr Index longest_by_pivots_alone = 1024;
    const Index found = by_pivots();
    return found != 0 || n_ <= longest_by_pivots_alone || is_dominant() ? found : by_refinement();
  }

 private:
  using T = Computed<E>;
  using R = Real<E>;
  using Row = device::SolvedRow<T>;
  using WideReal = std::conditional_t<std::same_as<R, float>, double, long double>;
  using Wide = std::conditional_t<is_complex_v<E>, std::complex<WideReal>, WideReal>;

  // The test of a dense matrix, whose sums and substitutions keep to the band.
  [[nodiscard]] Index by_pivots() const {
    const device::PivotTest<T> test{is_lu_ ? device::Factored::lu : device::Factored::cholesky,
                                    &factors_(0, 0),
                                    factors_.diagonal_stride() - 1,
                                    n_,
                                    n_,
                                    nullptr,
                                    0,
                                    bindings_.pointer<R>(call_.scratch)};
    parallel_ranges(n_, call_.factors.storage.shape().size(), [&](Index first, Index last) {
      for (Index k = first; k < last; ++k) {
        test.screen(k, device::Alone{}, [&](R pivot) { return squared_cancellation(k, pivot); });
      }
    });
    Row* const rows = bindings_.pointer<Row>(call_.scratch);
    return test.dependent_column(device::Alone{}, [&](Index k) {
      if (is_lu_) {
        substitute(k, reach_, {}, rows,
                   [&](Index i, Index j) { return factors_(i, j) / factors_(j, j); });
        substitute(k, below_, swaps_, rows + n_, [&](Index i, Index j) { return factors_(j, i); });
      } else {
        substitute(k, below_, {}, rows,
                   [&](Index i, Index j) { return factors_(j, i) / factors_(j, j); });
      }
      return test.is_noise(k, rows, device::Alone{});
    });
  }

  // No element of LU's L passes 1, so U's column bounds the pivot's terms.
  [[nodiscard]] R squared_cancellation(Index k, R pivot) const {
    if (!is_lu_) {
      const R ratio = std::real(given_(k, k)) / pivot / pivot;
      return ratio * ratio;
    }
    R sum = 0;
    for (Index i = std::max<Index>(k - reach_, 0); i < k; ++i) {
      const R ratio = device::rough_size(factors_(i, k)) / pivot;
      sum += ratio * ratio;
    }
    return sum;
  }

  // UnitTriangle::substitute, for a triangle with `reach` diagonals above the main one. The swaps
  // lie between the columns of a band's L, so each is undone after its column.
  template <class Element>
  void substitute(Index k, Index reach, const lapack::Swaps& swaps, Row* rows,
                  const Element& element) const {
    const Index end = swaps.empty() ? k + 1 : std::min(k + reach + 1, n_);
    std::vector<T> x(static_cast<std::size_t>(end));
    for (Index i = k; i >= 0; --i) {
      Row row{device::Convert<T>::from(i == k), {}, 0};
      for (Index j = i + 1; j < std::min(i + reach + 1, end); ++j) {
        row.subtract(element(i, j) * x[j]);
      }
      x[i] = row.rest;
      row.subtract(x[i]);
      rows[i] = row;
      if (!swaps.empty()) {
        std::swap(x[i], x[swaps[i] - 1]);
      }
    }
  }

  // Calls visit(j, element) along row i of the matrix.
  template <class Visit>
  void along_row(Index i, const Visit& visit) const {
    for (Index j = std::max<Index>(i - below_, 0); j < i; ++j) {
      visit(j, given_(i, j));
    }
    visit(i, is_lu_ ? given_(i, i) : std::real(given_(i, i)));
    for (Index j = i + 1; j < std::min(i + (is_lu_ ? above_ : below_) + 1, n_); ++j) {
      visit(j, is_lu_ ? given_(i, j) : Eigen::numext::conj(given_(j, i)));
    }
  }

  // With a margin that bounds the condition number, so that errors cannot gather.
  [[nodiscard]] bool is_dominant() const {
    const auto dominates = [&](Index i) {
      R others = 0;
      along_row(i, [&](Index j, E element) { others += j == i ? 0 : std::abs(element); });
      return others < std::abs(std::real(given_(i, i))) * (1 - R{0x1p-10});
    };
    std::atomic<bool> all = true;
    parallel_ranges(n_, call_.diagonals.shape().size(), [&](Index first, Index last) {
      if (!std::ranges::all_of(std::views::iota(first, last), dominates)) {
        all = false;
      }
    });
    return all;
  }

  // A solve magnifies the direction in which the matrix is nearest to singular. Refinement shrinks
  // the error there by as much as the factors are right, and a null vector is left as it was.
  [[nodiscard]] Index by_refinement() const {
    // NOLINTNEXTLINE(bugprone-random-generator-seed, cert-msc*): the verdict has to repeat
    std::minstd_rand random(1);
    std::vector<E> x(static_cast<std::size_t>(n_));
    for (Index i = 0; i < n_; ++i) {
      x[i] =
          device::rough_size(factors_(i, i)) * std::uniform_real_distribution<R>(-0.5, 1)(random);
    }
    solve_with(call_.factors, swaps_, Op::none, x.data(), 1, n_, bindings_);
    const R* const scales = is_lu_ ? bindings_.pointer<R>(call_.row_scales.value()) : nullptr;
    std::vector<E> again(x.size());
    parallel_ranges(n_, call_.diagonals.shape().size(), [&](Index first, Index last) {
      for (Index i = first; i < last; ++i) {
        Wide sum = 0;
        along_row(i, [&](Index j, E element) { sum += Wide{element} * Wide{x[j]}; });
        again[i] = static_cast<E>(sum / (is_lu_ ? WideReal{scales[i]} : 1));
      }
    });
    solve_with(call_.factors, swaps_, Op::none, again.data(), 1, n_, bindings_);
    const R largest = std::abs(std::ranges::max(x, {}, [](E each) { return std::abs(each); }));
    Index column = n_;
    while (column > 0 && std::abs(x[column - 1] - again[column - 1]) < largest / 8) {
      --column;
    }
    return column;
  }

  const FactoriseBand& call_;
  const lapack::Swaps& swaps_;
  const Bindings& bindings_;
  StoredBand<const E> given_{call_.diagonals, above_, bindings_};
  StoredBand<const T> factors_{call_.factors.storage, reach_, bindings_};
};

}  // namespace lazuli::detail::cpu_backend
