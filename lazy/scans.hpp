// Running sums, and the differences that undo them. Each takes a vector, or a matrix and an axis.
#pragma once

#include <lazuli/lazy/reductions.hpp>

namespace lazuli {
namespace detail {

template <class E, class... A>
concept Lines = (sizeof...(A) == 0 ? VectorExpression<E> : MatrixExpression<E>);

template <Expression E, class... A>
constexpr ReduceTo lines_of(A... axis) {
  constexpr ReduceTo along_vector = E::rank == Rank::row ? ReduceTo::per_row : ReduceTo::per_col;
  return sizeof...(A) == 0 ? along_vector : keep_of(axis...);
}

}  // namespace detail

// Each sum includes its own element.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto cumsum(const E& e, A... axis) {
  using namespace detail;
  static_assert(Lines<E, A...>,
                "lazuli: cumsum takes a vector, or a matrix and an axis, as in cumsum(A, per_col)");
  constexpr ElementType type = working_type<Domain::numbers, element_type_of<ValueOf<E>>>();
  known("cumsum", e.extent().shape);
  return make_node<Tag<Operation::cumsum>, TypeOf<type>, E::rank>(e.extent(), tree_of(e),
                                                                  lines_of<E>(axis...));
}

// Each element less the one before it. A line gets one shorter, unless it is empty.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto diff(const E& e, A... axis) {
  using namespace detail;
  static_assert(Lines<E, A...>,
                "lazuli: diff takes a vector, or a matrix and an axis, as in diff(A, per_col)");
  const Shape whole = known("diff", e.extent().shape);
  const Index down = lines_of<E>(axis...) == ReduceTo::per_col && whole.rows > 0 ? 1 : 0;
  const Index right = lines_of<E>(axis...) == ReduceTo::per_row && whole.cols > 0 ? 1 : 0;
  const auto from = [&](Index i, Index j) {
    return part_of<E::rank>(tree_of(e),
                            block_window(whole, i, j, whole.rows - down, whole.cols - right));
  };
  return from(down, right) - from(0, 0);
}

}  // namespace lazuli
