// Least squares for any shape and rank, written in the language itself on an SVD.
#pragma once

#include <lazuli/lazy/pieces.hpp>
#include <lazuli/lazy/structure.hpp>

#include <optional>

namespace lazuli {
namespace detail {

// The share of the largest singular value up to which one counts as zero. NumPy's default grows
// with the longer side, and in float it would discard all of a matrix with 2²³ rows.
template <Element T>
double cutoff_for(std::string_view name, Shape shape, std::optional<double> rcond) {
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  const auto [rows, cols, count] = known(name, shape);
  return rcond ? checked_rcond(name, *rcond)
               : std::min(static_cast<double>(std::max(rows, cols)) * epsilon, std::sqrt(epsilon));
}

template <Expression E>
auto counts_towards_rank(const E& descending, double cutoff) {
  return descending > cutoff * sum(descending.segment(0, std::min<Index>(descending.size(), 1)));
}

template <Expression E, class T = ValueOf<E>>
auto make_svd(const E& matrix) {
  const Index k = std::min(matrix.rows(), matrix.cols());
  return std::tuple{make_piece<Method::svd, FactorPart::left, T>(matrix, {matrix.rows(), k}),
                    make_spectrum<Method::svd, Real<T>>(matrix),
                    make_piece<Method::svd, FactorPart::right, T>(matrix, {matrix.cols(), k})};
}

}  // namespace detail

// Of the X with the least norm(A*X - B), the one with the least norm(X). Singular values of up to
// `rcond` times the largest count as zero.
template <Expression L, Expression R>
[[nodiscard]] auto lstsq(const L& A, const R& B, std::optional<double> rcond = {}) {
  using namespace detail;
  static_assert(MatrixExpression<R> || R::rank == Rank::column,
                "lazuli: the right side of lstsq is a column or a matrix; turn a row with .t()");
  const double cutoff = cutoff_for<ValueOf<L>>("lstsq", A.extent().shape, rcond);
  check_same_rows("lstsq", A.extent().shape, B.extent().shape);
  const auto scale = excess_scale(A);
  const auto [U, s, V] = make_svd(A / scale);
  // Only B's part in the range of A may be scaled up, since the rest can be far larger.
  const auto within = U.h() * (B / max(scale, 1)) / min(scale, 1);
  if constexpr (R::rank == Rank::column) {
    return V * where(counts_towards_rank(s, cutoff), within / s, 0);
  } else {
    return V * where(each_col(counts_towards_rank(s, cutoff)), within / each_col(s), 0);
  }
}

// The Moore-Penrose pseudo-inverse. In a product it is formed only if that is cheaper.
template <Expression E>
[[nodiscard]] auto pinv(const E& A, std::optional<double> rcond = {}) {
  using namespace detail;
  if constexpr (BatchExpression<E>) {  // the formula would bury the refusal under its own errors
    check_factorisable<E>();
  } else {
    const double cutoff = cutoff_for<ValueOf<E>>("pinv", A.extent().shape, rcond);
    const auto scale = excess_scale(A);
    const auto [U, s, V] = make_svd(A / scale);
    return V * diagmat(where(counts_towards_rank(s, cutoff), 1 / s / scale, 0)) * U.h();
  }
}

}  // namespace lazuli
