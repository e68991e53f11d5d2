// Inverses, solves and determinants. The planner picks the method from the matrix's structure.
#pragma once

#include <lazuli/lazy/builders.hpp>
#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/reductions.hpp>

namespace lazuli {
namespace detail {

template <Expression E>
constexpr void check_solvable_elements() {
  static_assert(is_blas_type(element_type_of<ValueOf<E>>),
                "lazuli: solves and decompositions need float, double or complex elements; "
                "convert them with cast<T>(e)");
}

// The deduced return type makes the compiler report these before any error in the caller.
template <Expression E>
constexpr auto check_factorisable() {
  static_assert(!BatchExpression<E>,
                "lazuli: this function takes a matrix and not a batch; take a member, Q[k]");
  static_assert(E::rank >= Rank::matrix,
                "lazuli: solves and decompositions take a matrix; for a scalar write 1/s");
  check_solvable_elements<E>();
}

// Of a batch it is a batch, whose members have that shape.
template <Method M, FactorPart P, Element T, StorageScheme S = StorageScheme::dense, Expression E>
auto make_piece(const E& matrix, Shape shape) {
  if constexpr (BatchExpression<E>) {
    check_solvable_elements<E>();
    shape.count = matrix.count();
  } else {
    check_factorisable<E>();
  }
  constexpr bool is_column = P == FactorPart::vector || P == FactorPart::dependent;
  constexpr Rank rank = is_column && !BatchExpression<E> ? Rank::column : E::rank;
  return make_node<Tag<Operation::piece, PieceOf{M, P, S}>, T, rank>(
      reshaped_extent(matrix.extent(), shape), tree_of(matrix), shape);
}

template <BatchExpression E>
auto make_pivots(std::string_view name, const E& squares) {
  check_square(name, squares.extent().shape);
  return make_piece<Method::lu, FactorPart::pivots, ValueOf<E>>(squares, {squares.rows(), 1});
}

// With Method::cholesky, the members are the factors.
template <Method M, BatchExpression E>
auto make_batch_inverse(const E& members) {
  check_solvable_elements<E>();
  check_square("solve", members.extent().shape);
  return make_node<Tag<Operation::batch_inverse, PieceOf{M}>, ValueOf<E>, Rank::batch>(
      members.extent(), tree_of(members));
}

template <BatchExpression E>
auto make_batch_factor(const E& members) {
  check_solvable_elements<E>();
  check_square("chol", members.extent().shape);
  return make_node<Tag<Operation::batch_factor>, ValueOf<E>, Rank::batch>(members.extent(),
                                                                          tree_of(members));
}

template <Origin From, Expression E>
auto make_inverse(const E& matrix) {
  if constexpr (BatchExpression<E>) {
    return make_batch_inverse<Method::lu>(matrix);
  } else {
    check_factorisable<E>();
    return make_node<Tag<Operation::inverse, From>, ValueOf<E>, Rank::matrix>(
        transposed_extent(matrix.extent()), tree_of(matrix));
  }
}

template <Expression Inverse, Expression B>
auto apply_inverse(Inverse&& inverse, const B& right) {
  constexpr bool fits = B::rank >= Rank::matrix || B::rank == Rank::column;
  static_assert(
      fits,
      "lazuli: the right side of a solve is a column, a matrix or a batch; turn a row with .t()");
  if constexpr (fits) {
    check_solvable(inverse.extent().shape.transposed(), right.extent().shape);
    return multiply(std::forward<Inverse>(inverse), right);
  } else {
    return right.t();  // so that no other error follows
  }
}

template <Operation Op, Element T, Expression E>
auto make_determinant(std::string_view name, const E& square) {
  check_factorisable<E>();
  check_square(name, square.extent().shape);
  return make_node<Tag<Op>, T, Rank::scalar>(reshaped_extent(square.extent(), {1, 1}),
                                             tree_of(square));
}

}  // namespace detail

// In a product it becomes a solve, and is never formed.
template <Expression E>
[[nodiscard]] auto inv(const E& square) {
  detail::check_square("inv", square.extent().shape);
  return detail::make_inverse<detail::Origin::written>(square);
}

// The X with A*X = B or, if A is tall, with the least norm(A*X - B).
template <Expression A, Expression B>
[[nodiscard]] auto solve(const A& matrix, const B& right) {
  return detail::apply_inverse(detail::make_inverse<detail::Origin::solve>(matrix), right);
}

// It overflows or underflows only if its result does. A batch gives a column.
template <Expression E>
[[nodiscard]] auto det(const E& square) {
  if constexpr (BatchExpression<E>) {
    return prod(detail::make_pivots("det", square));
  } else {
    return detail::make_determinant<detail::Operation::det, detail::ValueOf<E>>("det", square);
  }
}

// log(abs(det(A)))
template <Expression E>
[[nodiscard]] auto logdet(const E& square) {
  if constexpr (BatchExpression<E>) {
    return sum(log(abs(detail::make_pivots("logdet", square))));
  } else {
    return detail::make_determinant<detail::Operation::logdet, detail::Real<detail::ValueOf<E>>>(
        "logdet", square);
  }
}

}  // namespace lazuli
