// The same elements in another shape: repeated, flipped, reshaped or stacked.
#pragma once

#include <lazuli/lazy/parts.hpp>

namespace lazuli {
namespace detail {

// A vector gives a matrix, and a batch of vectors a batch.
template <Expression E>
inline constexpr Rank spread_rank = BatchExpression<E> ? Rank::batch : Rank::matrix;

template <Operation Op, Expression E>
auto make_repeated(const E& v) {
  static_assert(
      VectorExpression<E> || BatchExpression<E>,
      "lazuli: each_row and each_col take a vector, as in A - each_row(mean(A, per_col))");
  constexpr bool is_row = Op == Operation::each_row;
  return make_node<Tag<Op>, ValueOf<E>, spread_rank<E>>(
      spread_extent(is_row ? "each_row" : "each_col", is_row ? per_col : per_row, v.extent()),
      tree_of(v));
}

// As one column, counted column by column.
template <Expression E>
auto all_elements(const E& e) {
  if constexpr (E::rank == Rank::column) {
    return tree_of(e);
  } else if constexpr (E::rank == Rank::row) {
    return transpose(e);
  } else {
    const Shape shape{e.size(), 1};
    return make_node<Tag<Operation::reshape>, ValueOf<E>, Rank::column>(
        reshaped_extent(e.extent(), shape), tree_of(e), shape);
  }
}

template <BatchExpression E>
auto members_as_columns(const E& members) {
  const Shape shape{members.rows() * members.cols(), members.count()};
  return make_node<Tag<Operation::joined_members>, ValueOf<E>, Rank::matrix>(
      reshaped_extent(members.extent(), shape), tree_of(members), shape);
}

// Columns and scalars stack down into a column, and rows and scalars across into a row.
constexpr Rank stacked_rank(Operation operation, Rank a, Rank b) {
  const Rank line = operation == Operation::vstack ? Rank::column : Rank::row;
  const auto fits = [line](Rank rank) { return rank == line || rank == Rank::scalar; };
  return fits(a) && fits(b) ? line : Rank::matrix;
}

template <Operation Op, Expression A, Expression... Rest>
auto make_stack(const A& a, const Rest&... rest) {
  static_assert(!BatchExpression<A>, "lazuli: batches cannot be stacked; assign to their blocks");
  if constexpr (sizeof...(Rest) == 0) {
    return tree_of(a);
  } else {
    auto b = make_stack<Op>(rest...);
    using B = decltype(b);
    return make_node<Tag<Op>, TypeOf<common_of<A, B>().type>, stacked_rank(Op, A::rank, B::rank)>(
        Op == Operation::hstack ? hstack_extent(a.extent(), b.extent())
                                : vstack_extent(a.extent(), b.extent()),
        tree_of(a), std::move(b));
  }
}

}  // namespace detail

// A matrix whose every row is `v`. It has as many as its neighbour, or else its destination.
template <Expression E>
[[nodiscard]] auto each_row(const E& v) {
  return detail::make_repeated<detail::Operation::each_row>(v);
}

template <Expression E>
[[nodiscard]] auto each_col(const E& v) {
  return detail::make_repeated<detail::Operation::each_col>(v);
}

// A batch whose member k is all v[k]. Its members have the shape of its neighbour's.
template <Expression E>
[[nodiscard]] auto each_member(const E& v) {
  using namespace detail;
  static_assert(VectorExpression<E>,
                "lazuli: each_member takes a vector, as in P/each_member(sum(P))");
  return make_node<Tag<Operation::each_member>, ValueOf<E>, Rank::batch>(
      reshaped_extent(v.extent(), {any_size, any_size, v.size()}), tree_of(v));
}

// The rows in reverse order.
template <Expression E>
[[nodiscard]] auto flipud(const E& e) {
  using namespace detail;
  static_assert(!ScalarExpression<E>, "lazuli: flipud and fliplr take an array, not a scalar");
  return part_of<E::rank>(tree_of(e), upside_down_window(known("flipud", e.extent().shape)));
}

// The columns in reverse order.
template <Expression E>
[[nodiscard]] auto fliplr(const E& e) {
  using namespace detail;
  static_assert(!ScalarExpression<E>, "lazuli: flipud and fliplr take an array, not a scalar");
  const Shape whole = known("fliplr", e.extent().shape);
  return part_of<E::rank>(tree_of(e), upside_down_window(whole.transposed()).transposed());
}

// Counts column by column, whatever the layout.
template <Expression E>
[[nodiscard]] auto reshape(const E& e, Index rows, Index cols) {
  static_assert(!BatchExpression<E>,
                "lazuli: reshape takes no batch; use matrix_view on its data()");
  const detail::Shape shape{rows, cols};
  return detail::make_node<detail::Tag<detail::Operation::reshape>, typename E::value_type,
                           Rank::matrix>(detail::recounted_extent(e.extent(), shape),
                                         detail::tree_of(e), shape);
}

// Side by side.
template <Expression First, Expression... Rest>
[[nodiscard]] auto hstack(const First& first, const Rest&... rest) {
  return detail::make_stack<detail::Operation::hstack>(first, rest...);
}

// One above the other.
template <Expression First, Expression... Rest>
[[nodiscard]] auto vstack(const First& first, const Rest&... rest) {
  return detail::make_stack<detail::Operation::vstack>(first, rest...);
}

}  // namespace lazuli
