// Matrices with structure. Packed storage is that of BLAS: one triangle, column by column.
#pragma once

#include <lazuli/lazy/node.hpp>

namespace lazuli {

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
