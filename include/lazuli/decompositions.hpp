// Eigenvalues and singular values. These compute at once.
#pragma once

#include <lazuli/fuse.hpp>
#include <lazuli/lazy/pieces.hpp>
#include <lazuli/matrix.hpp>
#include <lazuli/vector.hpp>

#include <tuple>

namespace lazuli {
namespace detail {

// Pieces of one decomposition, as a tuple of arrays. The statements of a fuse share its work.
template <Expression... Pieces>
auto computed_together(const Pieces&... pieces) {
  std::tuple arrays{typename Owner<ValueOf<Pieces>, Pieces::rank>::Type(Region::uninitialised(
      pieces.extent().shape, element_type_of<ValueOf<Pieces>>, col_major, pieces.device()))...};
  std::apply([&](auto&... array) { fuse(lazuli::assign(array, pieces)...); }, arrays);
  return arrays;
}

}  // namespace detail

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
[[nodiscard]] Eigh<T> eigh(const E& hermitian) {
  using detail::make_piece, detail::Method, detail::FactorPart;
  detail::check_square("eigh", hermitian.extent().shape);
  const Index n = hermitian.rows();
  auto [vectors, values] = detail::computed_together(
      make_piece<Method::eigh, FactorPart::left, T>(hermitian, {n, n}),
      make_piece<Method::eigh, FactorPart::vector, detail::Real<T>>(hermitian, {n, 1}));
  return {std::move(values), std::move(vectors)};
}

template <Expression E, class T = detail::ValueOf<E>>
[[nodiscard]] Svd<T> svd(const E& matrix) {
  using detail::make_piece, detail::Method, detail::FactorPart;
  const detail::Shape shape = detail::known("svd", matrix.extent().shape);
  const Index k = std::min(shape.rows, shape.cols);
  auto [U, s, V] = detail::computed_together(
      make_piece<Method::svd, FactorPart::left, T>(matrix, {shape.rows, k}),
      make_piece<Method::svd, FactorPart::vector, detail::Real<T>>(matrix, {k, 1}),
      make_piece<Method::svd, FactorPart::right, T>(matrix, {shape.cols, k}));
  return {std::move(U), std::move(s), std::move(V)};
}

}  // namespace lazuli
