// Each takes (e), for a scalar, or (e, per_row) or (e, per_col), for a column. Of a batch, (e) is a
// column with a value for each member, an axis gives a batch of columns, and across_members a
// matrix.
#pragma once

#include <lazuli/lazy/operators.hpp>
#include <lazuli/lazy/shaping.hpp>

namespace lazuli {

namespace detail {

// Nothing, or one Axis.
template <class... A>
concept OptionalAxis = sizeof...(A) <= 1 && (std::same_as<A, Axis> && ...);

constexpr ReduceTo keep_of() { return ReduceTo::scalar; }
constexpr ReduceTo keep_of(Axis axis) {
  return axis == per_row ? ReduceTo::per_row : ReduceTo::per_col;
}

template <Reducer Which, Expression E, class... A>
auto reduce(std::string_view name, const E& e, A... axis) {
  constexpr ElementType term = working_type<entry_of(Which).domain, element_type_of<ValueOf<E>>>();
  constexpr bool is_whole = sizeof...(A) == 0;
  constexpr Rank of_batch = is_whole ? Rank::column : Rank::batch;
  constexpr Rank of_matrix = is_whole ? Rank::scalar : Rank::column;
  constexpr Rank rank = BatchExpression<E> ? of_batch : of_matrix;
  return make_node<Tag<Operation::reduce, Which, computed_type(term)>,
                   TypeOf<reduced_type(Which, term)>, rank>(
      BatchExpression<E> && is_whole ? members_extent(name, Which, e.extent())
                                     : reduced_extent(name, Which, e.extent(), keep_of(axis...)),
      tree_of(e), keep_of(axis...));
}

template <Reducer Which, Expression E>
auto reduce_across(std::string_view name, const E& members) {
  static_assert(BatchExpression<E>, "lazuli: across_members takes a batch");
  return reshape(reduce<Which>(name, members_as_columns(members), per_row), members.rows(),
                 members.cols());
}

template <Expression E, class... A>
auto count(std::string_view name, const E& mask, A... axis) {
  working_type<Domain::truths, element_type_of<ValueOf<E>>>();
  return reduce<Reducer::sum>(name, mask, axis...);
}

// The results of a reduction, each where the elements that it came from were.
template <Expression E>
auto spread(const E& result) {
  if constexpr (ScalarExpression<E>) {
    return tree_of(result);
  } else {
    return each_member(result);
  }
}

template <Expression E>
auto spread(const E& results, Axis axis) {
  return make_node<Tag<Operation::each_line>, ValueOf<E>, spread_rank<E>>(
      reshaped_extent(results.extent(), spread_shape(axis, results.extent().shape)),
      tree_of(results), keep_of(axis));
}

}  // namespace detail

#define LAZULI_REDUCTION(name)                                       \
  template <Expression E, class... A>                                \
    requires detail::OptionalAxis<A...>                              \
  [[nodiscard]] auto name(const E& e, A... axis) {                   \
    return detail::reduce<detail::Reducer::name>(#name, e, axis...); \
  }                                                                  \
  template <Expression E>                                            \
  [[nodiscard]] auto name(const E& e, AcrossMembers /*axis*/) {      \
    return detail::reduce_across<detail::Reducer::name>(#name, e);   \
  }
LAZULI_REDUCTION(sum)
// A NaN is the result of these four. Of equal elements, the arg forms give the first position; over
// a whole matrix it counts column by column.
LAZULI_REDUCTION(min)
LAZULI_REDUCTION(max)
LAZULI_REDUCTION(argmin)
LAZULI_REDUCTION(argmax)
// These three overflow or underflow only if their result does. The first is the 2-norm, or the
// Frobenius norm.
LAZULI_REDUCTION(norm)
LAZULI_REDUCTION(prod)
LAZULI_REDUCTION(mean)
#undef LAZULI_REDUCTION

// How many elements are true.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto count(const E& mask, A... axis) {
  return detail::count("count", mask, axis...);
}

template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto any_of(const E& mask, A... axis) {
  return detail::count("any_of", mask, axis...) != 0;
}

template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto all_of(const E& mask, A... axis) {
  return detail::count("all_of", !mask, axis...) == 0;
}

// The sum of conj(x) % y. Two vectors may each be a row or a column.
template <Expression X, Expression Y>
[[nodiscard]] auto dot(const X& x, const Y& y) {
  if constexpr (X::rank == Rank::row && VectorExpression<Y>) {
    return dot(x.t(), y);
  } else if constexpr (VectorExpression<X> && Y::rank == Rank::row) {
    return dot(x, y.t());
  } else {
    detail::pointwise_extent("dot", {{x.extent(), X::rank}, {y.extent(), Y::rank}});
    if constexpr (VectorExpression<X> && VectorExpression<Y> &&
                  !detail::is_integer(detail::common_of<X, Y>().type)) {
      return x.h() * y;
    } else {
      return sum(detail::apply<detail::Function::multiply>(conj(x), y));
    }
  }
}

template <Expression E>
[[nodiscard]] auto trace(const E& square) {
  static_assert(MatrixExpression<E> || BatchExpression<E>,
                "lazuli: trace takes a square matrix, not a vector or a scalar");
  detail::check_square("trace", square.extent().shape);
  return sum(square.diag());
}

}  // namespace lazuli
