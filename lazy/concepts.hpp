#pragma once

#include <lazuli/core/element.hpp>
#include <lazuli/core/shape.hpp>

#include <concepts>
#include <type_traits>

namespace lazuli {
namespace detail {

struct ExpressionTag {};

template <class T>
using Plain = std::remove_cvref_t<T>;
template <class E>
using ValueOf = typename Plain<E>::value_type;
template <class E>
inline constexpr Rank rank_of = Plain<E>::rank;

}  // namespace detail

// An array, a view, or any formula of them. It has a `value_type` and a `rank`.
template <class E>
concept Expression = std::derived_from<detail::Plain<E>, detail::ExpressionTag>;

template <class E>
concept MatrixExpression = Expression<E> && detail::rank_of<E> == Rank::matrix;

template <class E>
concept BatchExpression = Expression<E> && detail::rank_of<E> == Rank::batch;

// A column or a row.
template <class E>
concept VectorExpression = Expression<E> && detail::is_vector(detail::rank_of<E>);

template <class E>
concept ScalarExpression = Expression<E> && detail::rank_of<E> == Rank::scalar;

// A C++ number, real or complex.
template <class N>
concept Numeric = std::is_arithmetic_v<detail::Plain<N>> ||
                  detail::is_complex_v<detail::Plain<N>> || detail::is_half_v<detail::Plain<N>>;

namespace detail {

// At least one is an expression, and the others may be numbers.
template <class... Xs>
concept Operands = (Expression<Xs> || ...) && ((Expression<Xs> || Numeric<Xs>) && ...);

// A C++ bool beside a scalar is left to C++, so that `k < limit && norm(r) > tolerance` stops
// early.
template <class L, class R>
concept LogicalOperands =
    Operands<L, R> && !(Numeric<L> && ScalarExpression<R>) && !(ScalarExpression<L> && Numeric<R>);

// An array or a view.
template <class E>
concept Stored = Expression<E> && requires(const Plain<E>& e) { e.region(); };

// That, or a packed or triangle wrapper of one.
template <class E>
concept Destination = Expression<E> && requires(const Plain<E>& e) { e.storage(); };

// Its elements may be written.
template <class E>
concept Writable = Stored<E> && requires(E& e) {
  { e.data() } -> std::same_as<ValueOf<E>*>;
};

}  // namespace detail
}  // namespace lazuli
