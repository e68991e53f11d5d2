// Running sums and products, and differences. Each takes a vector, or a matrix or a batch and an
// axis.
#pragma once

#include <lazuli/lazy/reductions.hpp>

namespace lazuli {
namespace detail {

template <class E, class... A>
concept Lines = (sizeof...(A) == 0 ? VectorExpression<E> : E::rank >= Rank::matrix);

template <Expression E, class... A>
constexpr ReduceTo lines_of(A... axis) {
  constexpr ReduceTo along_vector = E::rank == Rank::row ? ReduceTo::per_row : ReduceTo::per_col;
  return sizeof...(A) == 0 ? along_vector : keep_of(axis...);
}

template <Reducer Which, Expression E, class... A>
auto make_scan(std::string_view name, const E& e, A... axis) {
  static_assert(Lines<E, A...>,
                "lazuli: cumsum takes a vector, or a matrix and an axis, as in cumsum(A, per_col), "
                "and so does cumprod");
  constexpr ElementType type = working_type<Domain::numbers, element_type_of<ValueOf<E>>>();
  known(name, e.extent().shape);
  return make_node<Tag<Operation::scan, Which>, TypeOf<type>, E::rank>(e.extent(), tree_of(e),
                                                                       lines_of<E>(axis...));
}

}  // namespace detail

// Each result includes its own element.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto cumsum(const E& e, A... axis) {
  return detail::make_scan<detail::Reducer::sum>("cumsum", e, axis...);
}

template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto cumprod(const E& e, A... axis) {
  return detail::make_scan<detail::Reducer::prod>("cumprod", e, axis...);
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
