#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <concepts>
#include <type_traits>

namespace lazuli {
namespace detail {

struct ExpressionTag {};

}  // namespace detail

// An array, a view, or any formula of them. It has a `value_type` and a `rank`.
template <class E>
concept Expression = std::derived_from<std::remove_cvref_t<E>, detail::ExpressionTag>;

template <class E>
concept MatrixExpression = Expression<E> && std::remove_cvref_t<E>::rank == Rank::matrix;

// A column or a row.
template <class E>
concept VectorExpression = Expression<E> && detail::is_vector(std::remove_cvref_t<E>::rank);

template <class E>
concept ScalarExpression = Expression<E> && std::remove_cvref_t<E>::rank == Rank::scalar;

// A C++ number, real or complex.
template <class N>
concept Numeric = std::is_arithmetic_v<N> || detail::is_complex_v<N>;

namespace detail {

// At least one is an expression, and the other may be a number.
template <class L, class R>
concept Operands =
    (Expression<L> && (Expression<R> || Numeric<R>)) || (Numeric<L> && Expression<R>);

// An array or a view.
template <class E>
concept Stored = Expression<E> && requires(const std::remove_cvref_t<E>& e) { e.region(); };

}  // namespace detail
}  // namespace lazuli
