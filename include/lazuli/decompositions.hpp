// Eigenvalues and singular values, and what is read off them. These compute at once.
#pragma once

#include <lazuli/fuse.hpp>
#include <lazuli/lazy/least_norm.hpp>
#include <lazuli/lazy/shifts.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/scalar.hpp>
#include <lazuli/vector.hpp>

#include <tuple>

namespace lazuli {
namespace detail {

// Pieces of one decomposition, as a tuple of arrays. The statements of a fuse share its work.
template <Expression... Pieces>
auto computed_together(const Pieces&... pieces) {
  std::tuple arrays{typename Owner<ValueOf<Pieces>, Pieces::rank>::Type(
      Region::uninitialised(pieces.extent().shape, element_type_of<ValueOf<Pieces>>, col_major,
                            placement_of(pieces)))...};
  std::apply([&](auto&... array) { fuse(lazuli::assign(array, pieces)...); }, arrays);
  return arrays;
}

// A real matrix's eigenvalues come in conjugate pairs, and two real columns hold the parts of the
// first one's vector.
template <Expression Values, Expression Vectors>
auto paired_up(const Values& values, const Vectors& parts) {
  const ValueOf<Values> i(0, 1);
  return where(each_row(imag(values) > 0), parts + i * shift(parts, 0, -1),
               where(each_row(imag(values) < 0), shift(parts, 0, 1) - i * parts, parts));
}

}  // namespace detail

// A*vectors = vectors*diagmat(values), in no order. Each vector has a norm of 1.
template <FloatingElement T>
struct Eig {
  Vector<std::complex<detail::Real<T>>> values;
  Matrix<std::complex<detail::Real<T>>> vectors;
};

// A = vectors*diagmat(values)*vectors.h(), with the values in ascending order.
template <FloatingElement T>
struct Eigh {
  Vector<detail::Real<T>> values;
  Matrix<T> vectors;
};

// A = U*diagmat(s)*V.h(), with min(m, n) values in descending order.
template <FloatingElement T>
struct Svd {
  Matrix<T> U;
  Vector<detail::Real<T>> s;
  Matrix<T> V;
};

// Of a symmetric or Hermitian matrix, from its lower triangle.
template <Expression E, class T = detail::ValueOf<E>>
  requires(!BatchExpression<E>)
[[nodiscard]] Eigh<T> eigh(const E& hermitian) {
  using detail::make_piece, detail::Method, detail::FactorPart;
  detail::check_square("eigh", hermitian.extent().shape);
  const Index n = hermitian.rows();
  auto [vectors, values] =
      detail::computed_together(make_piece<Method::eigh, FactorPart::left, T>(hermitian, {n, n}),
                                detail::make_spectrum<Method::eigh, detail::Real<T>>(hermitian));
  return {std::move(values), std::move(vectors)};
}

template <Expression E, class T = detail::ValueOf<E>>
  requires(!BatchExpression<E>)
[[nodiscard]] Vector<detail::Real<T>> eigvalsh(const E& hermitian) {
  detail::check_square("eigvalsh", hermitian.extent().shape);
  return detail::make_spectrum<detail::Method::eigvalsh, detail::Real<T>>(hermitian);
}

template <Expression E, class T = detail::ValueOf<E>>
[[nodiscard]] Eig<T> eig(const E& square) {
  using detail::Method, detail::FactorPart;
  detail::check_square("eig", square.extent().shape);
  // The values are scaled back last, since a tiny imaginary part tells which vectors are pairs.
  const Scalar<detail::Real<T>> scale = detail::excess_scale(square);
  auto [vectors, values] = detail::computed_together(
      detail::make_piece<Method::eig, FactorPart::left, T>(square / scale, square.extent().shape),
      detail::make_spectrum<Method::eig, std::complex<detail::Real<T>>>(square / scale));
  if constexpr (detail::is_complex_v<T>) {
    return {values * scale, std::move(vectors)};
  } else {
    return {values * scale, detail::paired_up(values, vectors)};
  }
}

template <Expression E, class T = detail::ValueOf<E>>
  requires(!BatchExpression<E>)
[[nodiscard]] Svd<T> svd(const E& matrix) {
  detail::known("svd", matrix.extent().shape);
  auto [U, s, V] =
      std::apply([](const auto&... pieces) { return detail::computed_together(pieces...); },
                 detail::make_svd(matrix));
  return {std::move(U), std::move(s), std::move(V)};
}

template <Expression E, class T = detail::ValueOf<E>>
  requires(!BatchExpression<E>)
[[nodiscard]] Vector<detail::Real<T>> svdvals(const E& matrix) {
  detail::known("svdvals", matrix.extent().shape);
  return detail::make_spectrum<detail::Method::svdvals, detail::Real<T>>(matrix);
}

// The number of singular values that lstsq and pinv would keep.
template <Expression E>
[[nodiscard]] Scalar<Index> matrix_rank(const E& A, std::optional<double> rcond = {}) {
  using namespace detail;
  check_factorisable<E>();
  const double cutoff = cutoff_for<ValueOf<E>>("matrix_rank", A.extent().shape, rcond);
  return count(counts_towards_rank(svdvals(A / excess_scale(A)), cutoff));
}

// The largest singular value over the smallest.
template <Expression E, class R = detail::Real<detail::ValueOf<E>>>
[[nodiscard]] Scalar<R> cond(const E& A) {
  detail::check_factorisable<E>();
  if (detail::known("cond", A.extent().shape).empty()) {
    return {1, A.device()};
  }
  const Vector<R> s = svdvals(A / detail::excess_scale(A));
  return where(min(s) == 0, std::numeric_limits<R>::infinity(), max(s) / min(s));
}

}  // namespace lazuli
