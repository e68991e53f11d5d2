// Matrices with structure. Packed storage is that of BLAS: one triangle, column by column.
#pragma once

#include <lazuli/lazy/node.hpp>

namespace lazuli {
namespace detail {

template <Operation Op, Expression E, class... Form>
auto make_wrapper(const E& matrix, Form... form) {
  static_assert(MatrixExpression<E>, "lazuli: trimat, symmat, hermat and spd take a matrix");
  return make_node<Tag<Op>, typename E::value_type, Rank::matrix>(matrix.extent(), tree_of(matrix),
                                                                  form...);
}

}  // namespace detail

// One triangle of a matrix of any shape, and zeros. The rest is never used.
template <Expression E>
[[nodiscard]] auto trimat(const E& matrix, Triangle triangle, Diag diag = Diag::stored) {
  return detail::make_wrapper<detail::Operation::trimat>(matrix,
                                                         detail::Triangular{triangle, diag});
}

// The symmetric matrix that has this triangle.
template <Expression E>
[[nodiscard]] auto symmat(const E& square, Triangle triangle) {
  detail::check_square("symmat", square.extent().shape);
  return detail::make_wrapper<detail::Operation::symmat>(square, detail::Triangular{triangle});
}

// The Hermitian matrix that has this triangle, without the diagonal's imaginary part.
template <Expression E>
[[nodiscard]] auto hermat(const E& square, Triangle triangle) {
  detail::check_square("hermat", square.extent().shape);
  return detail::make_wrapper<detail::Operation::hermat>(square, detail::Triangular{triangle});
}

// Declares a matrix Hermitian and positive definite, so that it is solved by Cholesky.
template <Expression E>
[[nodiscard]] auto spd(const E& square) {
  detail::check_square("spd", square.extent().shape);
  return detail::make_wrapper<detail::Operation::spd>(square);
}

// The square matrix with `diagonal` on its diagonal. A product with it is a scaling.
template <Expression E>
[[nodiscard]] auto diagmat(const E& diagonal) {
  static_assert(VectorExpression<E>, "lazuli: diagmat takes a vector, such as A.diag()");
  return detail::make_node<detail::Tag<detail::Operation::diagmat>, typename E::value_type,
                           Rank::matrix>(
      detail::reshaped_extent(diagonal.extent(), {diagonal.size(), diagonal.size()}),
      detail::tree_of(diagonal));
}

// The symmetric matrix whose `triangle` is the n(n+1)/2 elements of `packed`. Nothing is copied.
template <Expression E>
[[nodiscard]] auto spmat(const E& packed, Triangle triangle) {
  static_assert(VectorExpression<E>,
                "lazuli: spmat takes a packed vector; make one with pack(A, upper)");
  return detail::make_node<detail::Tag<detail::Operation::spmat>, typename E::value_type,
                           Rank::matrix>(detail::spmat_extent(packed.extent()),
                                         detail::tree_of(packed), triangle);
}

// One triangle of a square matrix, as the vector that spmat takes.
template <Expression E>
[[nodiscard]] auto pack(const E& square, Triangle triangle) {
  static_assert(MatrixExpression<E>,
                "lazuli: pack takes a square matrix, not a vector or a scalar");
  return detail::make_node<detail::Tag<detail::Operation::pack>, typename E::value_type,
                           Rank::column>(detail::pack_extent(square.extent()),
                                         detail::tree_of(square), triangle);
}

}  // namespace lazuli
