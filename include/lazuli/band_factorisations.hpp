// The kept factorisations of a band. The CPU keeps its factors in band storage. A GPU solves a
// narrow band in parallel as fast as it could read those, so it keeps none, and for a short or wide
// band it keeps dense ones. Either way, it has the CPU find the factors that are asked for.
#pragma once

#include <lazuli/factorisations.hpp>

namespace lazuli {
namespace detail {

// A solve with the band itself has a keener test for singularity than dense factors have. A band
// that fails it keeps none, so that each of its solves fails too.
template <Method M, Expression E, class T = ValueOf<E>>
bool suits_dense_factors(const E& band, Bandwidth width) {
  const Device device = band.device();
  if (!device.is_gpu() ||
      !keeps_dense_factors(M, element_type_of<T>, band.rows(), width.below, width.above, device)) {
    return false;
  }
  try {
    const Scope scope{Checks::immediate};
    static_cast<void>(eval(solve(band, ones<T>(band.rows()))));
    return true;
  } catch (const NumericalError&) {
    return false;
  }
}

}  // namespace detail

// A = L*U, where U is L.h().
template <FloatingElement T>
class BandCholesky {
 public:
  BandCholesky() = default;

  template <detail::BandFormula E>
  explicit BandCholesky(const E& A) {
    detail::check_square("chol", A.extent().shape);
    const Index below =
        std::min(detail::bandwidth_of(detail::tree_of(A)).below, std::max<Index>(A.rows() - 1, 0));
    diagonals_ = Matrix<T>(detail::diagonals_of(A, {below, 0}));
    const Device device = A.device();
    dense_ = Matrix<T>(0, 0, device);
    factor_ = Matrix<T>(0, 0, device);
    if (detail::suits_dense_factors<method>(spd(matrix()), {below, 0})) {
      Cholesky<T> whole(matrix());
      dense_ = std::move(whole.factor_);
      dependent_ = std::move(whole.dependent_);
      return;
    }
    if (device.is_gpu()) {
      static_cast<void>(eval(logdet(spd(matrix()))));  // which fails as the factorisation would
      dependent_ = Vector<Index>(0, device);
      return;
    }
    std::tie(factor_, dependent_) =
        detail::computed_together(detail::make_piece<method, detail::FactorPart::left, T, scheme>(
                                      matrix(), diagonals_.extent().shape),
                                  detail::make_dependent_column<method, scheme>(matrix()));
    detail::note_if_zero(dependent_.region());
  }

  // NOLINTNEXTLINE(google-explicit-constructor): a dense factorisation can hold any other
  operator Cholesky<T>() const { return Cholesky<T>(matrix()); }

  [[nodiscard]] auto L() const {
    const Device device = diagonals_.device();
    return tbmat(device.is_gpu() ? Matrix<T>(on_the_cpu().factor_.to(device)) : factor_, lower);
  }
  [[nodiscard]] auto U() const { return L().h(); }

  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(
        detail::make_kept_inverse<method>(matrix(), dense_, factor_, dependent_), B);
  }

  [[nodiscard]] Scalar<detail::Real<T>> rcond() const {
    const Scope here{diagonals_.device()};
    const auto left = L();
    return detail::reciprocal_of_norms(matrix(), inv(left).h() * inv(left));
  }

 private:
  static constexpr detail::Method method = detail::Method::cholesky;
  static constexpr detail::StorageScheme scheme = detail::StorageScheme::band;

  [[nodiscard]] auto matrix() const { return hbmat(diagonals_, lower); }
  [[nodiscard]] BandCholesky on_the_cpu() const {
    return BandCholesky(hbmat(diagonals_.to(Device::cpu()), lower));
  }

  Matrix<T> diagonals_ = Matrix<T>(1, 0);
  Matrix<T> dense_;
  Matrix<T> factor_;
  Vector<Index> dependent_;
};

// P*A = L*U, with scaled partial pivoting. A singular A has one too, but cannot be solved.
template <FloatingElement T>
class BandLu {
 public:
  BandLu() = default;

  template <detail::BandFormula E>
  explicit BandLu(const E& A) : band_(detail::bandwidth_of(detail::tree_of(A))) {
    using detail::FactorPart, detail::make_piece;
    detail::check_square("lu", A.extent().shape);
    const Device device = A.device();
    const Index most = std::max<Index>(A.rows() - 1, 0);
    band_ = {std::min(band_.below, most), std::min(band_.above, most)};
    diagonals_ = Matrix<T>(detail::diagonals_of(A, band_));
    const Index n = device.is_gpu() ? 0 : A.rows();
    factors_ = Matrix<T>(band_.below + diagonals_.rows(), n, band_.layout_of_lu(), device);
    swaps_ = Vector<Index>(n, device);
    scales_ = Matrix<R>(n, 2, device);
    dependent_ = Vector<Index>(std::min<Index>(n, 1), device);
    dense_ = Matrix<T>(0, 0, device);
    if (detail::suits_dense_factors<method>(matrix(), band_)) {
      Lu<T> whole(matrix());
      dense_ = std::move(whole.factors_);
      swaps_ = std::move(whole.swaps_);
      scales_ = std::move(whole.scales_);
      dependent_ = std::move(whole.dependent_);
      return;
    }
    if (device.is_gpu()) {
      static_cast<void>(eval(logdet(matrix())));  // which fails as the factorisation would
      return;
    }
    fuse(assign(factors_,
                make_piece<method, FactorPart::left, T, scheme>(matrix(), {factors_.rows(), n})),
         assign(swaps_, make_piece<method, FactorPart::vector, Index, scheme>(matrix(), {n, 1})),
         assign(scales_, make_piece<method, FactorPart::row_scales, R, scheme>(matrix(), {n, 2})),
         assign(dependent_, detail::make_dependent_column<method, scheme>(matrix())));
  }

  // NOLINTNEXTLINE(google-explicit-constructor): a dense factorisation can hold any other
  operator Lu<T>() const { return Lu<T>(matrix()); }

  // The swaps scatter its elements, so it is dense.
  [[nodiscard]] auto L() const {
    const BandLu lu = on_the_cpu();
    const Index n = diagonals_.cols();
    const std::vector<T> factors = lu.factors_.to_host(col_major);
    const std::vector<Index> from_one = lu.swaps_.to_host();
    Matrix<T> left(n, n, Device::cpu());
    T* const dense = left.data();
    for (Index k = 0; k < n; ++k) {
      for (Index j = 0; j < k; ++j) {
        std::swap(dense[k + j * n], dense[from_one[k] - 1 + j * n]);
      }
      std::copy_n(factors.data() + k * factors_.rows() + diagonals_.rows(),
                  std::min(band_.below, n - 1 - k), dense + k + 1 + k * n);
    }
    left = left % each_col(lu.scales_.col(1)) / each_row(lu.scales_.col(1));
    return trimat(Matrix<T>(left.to(diagonals_.device())), lower, unit_diag);
  }

  [[nodiscard]] auto U() const {
    const BandLu lu = on_the_cpu();
    const auto scaled = tbmat(lu.factors_.block(0, 0, diagonals_.rows(), diagonals_.cols()), upper);
    const Matrix<T> right =
        detail::diagonals_of(scaled % each_col(lu.scales_.col(1)), {0, diagonals_.rows() - 1});
    return tbmat(Matrix<T>(right.to(diagonals_.device())), upper);
  }

  [[nodiscard]] Vector<Index> pivots() const {
    return detail::rows_after(on_the_cpu().swaps_).to(diagonals_.device());
  }
  [[nodiscard]] auto P() const { return detail::permutation_of<T>(pivots()); }

  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(inverse(), B);
  }

  [[nodiscard]] Scalar<detail::Real<T>> rcond() const {
    const Scope here{Device::cpu()};
    BandLu lu = on_the_cpu();
    lu.dependent_ = 0;
    const bool is_singular = any_of(lu.factors_.row(diagonals_.rows() - 1) == 0).value();
    return {is_singular ? 0 : detail::reciprocal_of_norms(lu.matrix(), lu.inverse()).value(),
            diagonals_.device()};
  }

 private:
  using R = detail::Real<T>;
  static constexpr detail::Method method = detail::Method::lu;
  static constexpr detail::StorageScheme scheme = detail::StorageScheme::band;

  [[nodiscard]] auto matrix() const {
    return gbmat(diagonals_, diagonals_.cols(), band_.below, band_.above);
  }
  [[nodiscard]] auto inverse() const {
    return detail::make_kept_inverse<method>(matrix(), dense_, factors_, swaps_, scales_,
                                             dependent_);
  }
  [[nodiscard]] BandLu on_the_cpu() const {
    return diagonals_.device().is_gpu() ? BandLu(gbmat(diagonals_.to(Device::cpu()),
                                                       diagonals_.cols(), band_.below, band_.above))
                                        : *this;
  }

  detail::Bandwidth band_;
  Matrix<T> diagonals_ = Matrix<T>(1, 0);
  Matrix<T> dense_;
  Matrix<T> factors_ = Matrix<T>(1, 0);  // these four are as in Lu
  Vector<Index> swaps_;
  Matrix<R> scales_ = Matrix<R>(0, 2);
  Vector<Index> dependent_;
};

// Of a positive definite band, from its lower half.
template <detail::BandFormula E>
[[nodiscard]] auto chol(const E& A) {
  return BandCholesky<detail::ValueOf<E>>(A);
}

template <detail::BandFormula E>
[[nodiscard]] auto lu(const E& A) {
  return BandLu<detail::ValueOf<E>>(A);
}

}  // namespace lazuli
