// The decompositions of each member of a batch. They compute at once, and have the members that
// those of a matrix have: a matrix becomes a batch, a vector a batch of columns, and a scalar a
// column.
#pragma once

#include <lazuli/batch.hpp>
#include <lazuli/factorisations.hpp>

namespace lazuli {
namespace detail {

template <BatchExpression E>
auto one_norms(const E& members) {
  return max(sum(abs(members), per_col));
}

// Of upper triangles, with the identity in place of any that has a zero on its diagonal.
template <BatchExpression E, class T = ValueOf<E>>
Batch<T> inverse_or_identity(const E& triangles) {
  return inv(where(each_member(any_of(triangles.diag() == 0)), eye(), triangles));
}

// In the 1-norm, for matrices whose inverses come from that of an upper triangular factor.
template <BatchExpression A, BatchExpression U, BatchExpression B, class T = ValueOf<A>>
Vector<Real<T>> reciprocal_conditions(const A& members, const U& triangles, const B& inverses) {
  const Scope here{members.device()};
  if (members.rows() == 0) {
    return ones<Real<T>>(members.count());
  }
  const Vector<Real<T>> inverse_norms = one_norms(inverses);
  return where(any_of(triangles.diag() == 0) || !isfinite(inverse_norms), 0,
               1 / inverse_norms / one_norms(members));
}

}  // namespace detail

// A = L*U for each member, where U is L.h().
template <FloatingElement T>
class BatchCholesky {
 public:
  BatchCholesky() = default;

  template <BatchExpression E>
  explicit BatchCholesky(const E& A) : factors_(detail::make_batch_factor(A)) {}

  [[nodiscard]] BatchView<const T> L() const { return factors_; }
  [[nodiscard]] auto U() const { return L().h(); }

  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return detail::apply_inverse(detail::make_batch_inverse<detail::Method::cholesky>(factors_), B);
  }

  [[nodiscard]] Vector<detail::Real<T>> rcond() const {
    const Batch<T> root = detail::inverse_or_identity(U());
    return detail::reciprocal_conditions(L() * U(), U(), root * root.h());
  }

 private:
  Batch<T> factors_;
};

// Of positive definite members, from their lower triangles.
template <BatchExpression E>
[[nodiscard]] auto chol(const E& A) {
  return BatchCholesky<detail::ValueOf<E>>(A);
}

// P*A = L*U for each member, with scaled partial pivoting.
template <FloatingElement T>
class BatchLu {
 public:
  BatchLu() = default;

  template <BatchExpression E>
  explicit BatchLu(const E& A) {
    using detail::FactorPart, detail::make_piece, detail::Method;
    detail::check_square("lu", A.extent().shape);
    std::tie(factors_, rows_, members_) = detail::computed_together(
        make_piece<Method::lu, FactorPart::left, T>(A, A.extent().shape),
        make_piece<Method::lu, FactorPart::vector, Index>(A, {A.rows(), 1}), A);
  }

  [[nodiscard]] auto L() const { return trimat(factors_, lower, unit_diag); }
  [[nodiscard]] auto U() const { return trimat(factors_, upper); }
  [[nodiscard]] BatchView<const Index> pivots() const { return rows_; }
  [[nodiscard]] auto P() const { return detail::permutation_of<T>(rows_); }

  // It starts from the members, since a small one is factorised in the time that it takes to read.
  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    return lazuli::solve(members_, B);
  }

  [[nodiscard]] Vector<detail::Real<T>> rcond() const {
    return detail::reciprocal_conditions(
        members_, U(), detail::inverse_or_identity(U()) * detail::inverse_or_identity(L().t()).t());
  }

 private:
  Batch<T> factors_;
  Batch<Index> rows_;
  Batch<T> members_;
};

// A = Q*R for each member, where Q has min(m, n) orthonormal columns.
template <FloatingElement T>
class BatchQr {
 public:
  BatchQr() = default;

  template <BatchExpression E>
  explicit BatchQr(const E& A) {
    using detail::FactorPart, detail::make_piece, detail::Method;
    const auto [m, n, count] = detail::known("qr", A.extent().shape);
    std::tie(q_, r_) = detail::computed_together(
        make_piece<Method::qr, FactorPart::left, T>(A, {m, std::min(m, n)}),
        make_piece<Method::qr, FactorPart::right, T>(A, {std::min(m, n), n}));
  }

  [[nodiscard]] BatchView<const T> Q() const { return q_; }
  [[nodiscard]] BatchView<const T> R() const { return r_; }

  // Least squares, if the members are tall. A column whose pivot is no larger than the rounding
  // errors that reach it becomes zeros, so that its member is refused as singular.
  template <Expression E>
  [[nodiscard]] auto solve(const E& B) const {
    detail::check_solvable({q_.rows(), r_.cols()}, B.extent().shape);
    const double margin = 4 + std::sqrt(static_cast<double>(q_.rows()));
    const auto growth = norm(abs(r_) * abs(inv(r_)), per_col);
    const auto is_sound = growth * (margin * std::numeric_limits<detail::Real<T>>::epsilon()) < 1;
    return lazuli::solve(where(each_row(is_sound), r_, 0), q_.h() * B);
  }

  // That of R's square part.
  [[nodiscard]] Vector<detail::Real<T>> rcond() const {
    const auto square = r_.block(0, 0, r_.rows(), r_.rows());
    return detail::reciprocal_conditions(square, square, detail::inverse_or_identity(square));
  }

 private:
  Batch<T> q_;
  Batch<T> r_;
};

template <FloatingElement T>
struct BatchEigh {
  Batch<detail::Real<T>> values;
  Batch<T> vectors;
};

template <FloatingElement T>
struct BatchSvd {
  Batch<T> U;
  Batch<detail::Real<T>> s;
  Batch<T> V;
};

template <BatchExpression E>
[[nodiscard]] auto lu(const E& A) {
  return BatchLu<detail::ValueOf<E>>(A);
}

template <BatchExpression E>
[[nodiscard]] auto qr(const E& A) {
  return BatchQr<detail::ValueOf<E>>(A);
}

// Of symmetric or Hermitian members, from their lower triangles.
template <BatchExpression E, class T = detail::ValueOf<E>>
[[nodiscard]] BatchEigh<T> eigh(const E& A) {
  using detail::FactorPart, detail::Method;
  detail::check_square("eigh", A.extent().shape);
  auto [vectors, values] = detail::computed_together(
      detail::make_piece<Method::eigh, FactorPart::left, T>(A, A.extent().shape),
      detail::make_spectrum<Method::eigh, detail::Real<T>>(A));
  return {std::move(values), std::move(vectors)};
}

template <BatchExpression E, class T = detail::ValueOf<E>>
[[nodiscard]] Batch<detail::Real<T>> eigvalsh(const E& A) {
  detail::check_square("eigvalsh", A.extent().shape);
  return detail::make_spectrum<detail::Method::eigh, detail::Real<T>>(A);
}

template <BatchExpression E, class T = detail::ValueOf<E>>
[[nodiscard]] BatchSvd<T> svd(const E& A) {
  detail::known("svd", A.extent().shape);
  auto [U, s, V] =
      std::apply([](const auto&... pieces) { return detail::computed_together(pieces...); },
                 detail::make_svd(A));
  return {std::move(U), std::move(s), std::move(V)};
}

template <BatchExpression E, class T = detail::ValueOf<E>>
[[nodiscard]] Batch<detail::Real<T>> svdvals(const E& A) {
  detail::known("svdvals", A.extent().shape);
  return detail::make_spectrum<detail::Method::svd, detail::Real<T>>(A);
}

}  // namespace lazuli
