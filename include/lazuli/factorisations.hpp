// Factorisations that are computed at once and kept. Their factors and solves are formulas, which
// share the factorisation's memory. Each rcond() estimates 1/condition in the 1-norm.
#pragma once

#include <lazuli/condition.hpp>
#include <lazuli/decompositions.hpp>
#include <lazuli/lazy/band_formulas.hpp>
#include <lazuli/lazy/shaping.hpp>
#include <lazuli/lazy/structure.hpp>

#include <numeric>

namespace lazuli {
namespace detail {

// The row that each position has after LAPACK's swaps. It reads on the host.
inline Vector<Index> rows_after(const Vector<Index>& swaps) {
  std::vector<Index> rows(swaps.size());
  std::iota(rows.begin(), rows.end(), 0);
  auto row = rows.begin();
  for (const Index from_one : swaps.to_host()) {
    std::iter_swap(row++, rows.begin() + (from_one - 1));
  }
  return Vector<Index>(rows, swaps.device());
}

// Row i is that of the identity which element i names.
template <Element T, Expression E>
auto permutation_of(const E& rows) {
  return cast<T>(each_col(rows) == each_row(arange<Index>(rows.rows())));
}

}  // namespace detail

template <FloatingElement T>
class BandCholesky;
template <FloatingElement T>
class BandLu;

// A = L*U, where U is L.h().
template <FloatingElement T>
class Cholesky {
 public:
  Cholesky() = default;

  template <Expression E>
  explicit Cholesky(const E& A) {
    detail::check_square("chol", A.extent().shape);
    std::tie(factor_, dependent_) = detail::computed_together(
        detail::make_piece<method, detail::FactorPart::left, T>(A, A.extent().shape),
        detail::make_dependent_column<method>(A));
    detail::note_if_zero(dependent_.region());  // so that its solves need not wait for a check
  }

  [[nodiscard]] auto L() const { return trimat(factor_, lower); }
  [[nodiscard]] auto U() const { return L().h(); }

  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(detail::make_kept_inverse<method>(factor_, dependent_), B);
  }

  [[nodiscard]] Scalar<detail::Real<T>> rcond() const {
    return detail::reciprocal_condition(factor_, [](const Matrix<T>& factor) {
      const auto left = trimat(factor, lower);
      return std::pair{left * left.h(), inv(left).h() * inv(left)};
    });
  }

 private:
  friend class BandCholesky<T>;
  static constexpr detail::Method method = detail::Method::cholesky;

  Matrix<T> factor_;
  Vector<Index> dependent_;
};

// P*A = L*U, with scaled partial pivoting. A singular A has one too, but cannot be solved.
template <FloatingElement T>
class Lu {
 public:
  Lu() = default;

  template <Expression E>
  explicit Lu(const E& A) {
    detail::check_square("lu", A.extent().shape);
    std::tie(factors_, swaps_, scales_, dependent_) = detail::computed_together(
        detail::make_piece<method, detail::FactorPart::left, T>(A, A.extent().shape),
        detail::make_piece<method, detail::FactorPart::vector, Index>(A, {A.rows(), 1}),
        detail::make_piece<method, detail::FactorPart::row_scales, detail::Real<T>>(A,
                                                                                    {A.rows(), 2}),
        detail::make_dependent_column<method>(A));
  }

  [[nodiscard]] auto L() const {
    return trimat(factors_ % each_col(scales()) / each_row(scales()), lower, unit_diag);
  }
  [[nodiscard]] auto U() const { return trimat(factors_ % each_col(scales()), upper); }

  // Row i of L*U is row pivots().at(i) of A. This and P() read on the host.
  [[nodiscard]] Vector<Index> pivots() const { return detail::rows_after(swaps_); }
  [[nodiscard]] auto P() const { return detail::permutation_of<T>(pivots()); }

  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(
        detail::make_kept_inverse<method>(factors_, swaps_, scales_, dependent_), B);
  }

  // Exchanging rows changes neither norm.
  [[nodiscard]] Scalar<detail::Real<T>> rcond() const {
    return detail::reciprocal_condition(factors_, [this](const Matrix<T>& factors) {
      const auto left = trimat(factors, lower, unit_diag);
      const auto right = trimat(factors, upper);
      return std::pair{diagmat(scales()) * left * right,
                       inv(right) * inv(left) * diagmat(1 / scales())};
    });
  }

 private:
  friend class BandLu<T>;
  static constexpr detail::Method method = detail::Method::lu;

  [[nodiscard]] auto scales() const { return scales_.col(1); }

  Matrix<T> factors_;    // of A with its rows scaled
  Vector<Index> swaps_;  // as in LAPACK
  Matrix<detail::Real<T>> scales_ = Matrix<detail::Real<T>>(0, 2);
  Vector<Index> dependent_;
};

// A = Q*R, where Q has min(m, n) orthonormal columns.
template <FloatingElement T>
class Qr {
 public:
  Qr() = default;

  template <Expression E>
  explicit Qr(const E& A) {
    const detail::Shape shape = detail::known("qr", A.extent().shape);
    const Index k = std::min(A.rows(), A.cols());
    const Index formed =
        detail::qr_forms_q(shape, detail::element_type_of<T>, detail::placement_of(A)) ? k : 0;
    std::tie(factors_, scales_, triangle_, dependent_) = detail::computed_together(
        detail::make_piece<method, detail::FactorPart::left, T>(A, shape),
        detail::make_piece<method, detail::FactorPart::vector, T>(A, {k - formed, 1}),
        detail::make_piece<method, detail::FactorPart::right, T>(A, {formed, formed}),
        detail::make_dependent_column<method>(A));
  }

  [[nodiscard]] auto Q() const {
    return detail::make_orthogonal_factor(factors_, scales_, triangle_);
  }
  [[nodiscard]] auto R() const { return trimat(top_rows(factors_.cols()), upper); }

  // Least squares, if A is tall.
  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(
        detail::make_kept_inverse<method>(factors_, scales_, triangle_, dependent_), B);
  }

  // That of R's square part.
  [[nodiscard]] Scalar<detail::Real<T>> rcond() const {
    const auto square = top_rows(std::min(factors_.rows(), factors_.cols()));
    return detail::reciprocal_condition(square, [](const Matrix<T>& factors) {
      return std::pair{trimat(factors, upper), inv(trimat(factors, upper))};
    });
  }

 private:
  static constexpr detail::Method method = detail::Method::qr;

  [[nodiscard]] auto top_rows(Index cols) const {
    return (triangle_.size() > 0 ? triangle_ : factors_)
        .block(0, 0, std::min(factors_.rows(), factors_.cols()), cols);
  }

  // R, with the Householder vectors below it, and their scales. Or else Q, and R apart.
  Matrix<T> factors_;
  Vector<T> scales_;
  Matrix<T> triangle_;
  Vector<Index> dependent_;
};

// Of a positive definite matrix, from its lower triangle.
template <Expression E>
  requires(!BatchExpression<E> && !detail::BandFormula<E>)
[[nodiscard]] auto chol(const E& A) {
  return Cholesky<detail::ValueOf<E>>(A);
}

template <Expression E>
  requires(!BatchExpression<E> && !detail::BandFormula<E>)
[[nodiscard]] auto lu(const E& A) {
  return Lu<detail::ValueOf<E>>(A);
}

template <Expression E>
  requires(!BatchExpression<E>)
[[nodiscard]] auto qr(const E& A) {
  return Qr<detail::ValueOf<E>>(A);
}

// A*vectors = B*vectors*diagmat(values), where vectors.h()*B*vectors is the identity. Both are
// Hermitian and read from their lower triangles, and B is positive definite.
template <Expression L, Expression R>
[[nodiscard]] auto eigh(const L& A, const R& B) {
  detail::check_square("eigh", A.extent().shape);
  detail::check_square("eigh", B.extent().shape);
  detail::check_same_rows("eigh", A.extent().shape, B.extent().shape);
  using T = detail::TypeOf<detail::common_of<L, R>().type>;
  const Cholesky<T> factor(cast<T>(B));
  // Unlike the factor itself, a solve is refused if B is singular to working precision.
  const Matrix<T> probe =
      factor.solve(factor.L().block(0, 0, B.rows(), std::min<Index>(B.rows(), 1)));
  Eigh<T> result = eigh(solve(factor.L(), solve(factor.L(), hermat(A, lower)).h()));
  result.vectors = solve(factor.U(), result.vectors);
  return result;
}

// det(A) = sign*exp(log). The sign is 0 if a pivot is, and has size 1 otherwise.
template <FloatingElement T>
struct Slogdet {
  Scalar<T> sign;
  Scalar<detail::Real<T>> log;
};

template <Expression E, class T = detail::ValueOf<E>>
[[nodiscard]] Slogdet<T> slogdet(const E& square) {
  const auto phase = detail::make_determinant<detail::Operation::sign_of_det, T>("slogdet", square);
  auto [sign, log] = detail::computed_together(phase, logdet(square));
  // The size of a long product of complex signs drifts.
  return {where(sign == 0, 0, sign / abs(sign)), std::move(log)};
}

}  // namespace lazuli
