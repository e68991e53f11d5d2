// Sorts and quantiles. Each takes a vector, or a matrix or a batch and an axis. NaN is the largest.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/reductions.hpp>

namespace lazuli {
namespace detail {

// Nothing, an Axis, a Direction, or both in that order.
template <class... Options>
concept AxisAndDirection = TypeList<TypeList<>, TypeList<Axis>, TypeList<Direction>,
                                    TypeList<Axis, Direction>>::has<TypeList<Options...>>;

struct SortOptions {
  Axis lines;
  Direction direction;

  void set(Axis axis) { lines = axis; }
  void set(Direction given) { direction = given; }
};

template <Expression E, class... Options>
SortOptions sort_options(Direction usual, Options... options) {
  static_assert(
      (std::same_as<Options, Axis> || ...) ? E::rank >= Rank::matrix : VectorExpression<E>,
      "lazuli: sort, argsort and topk take a vector, or a matrix and an axis, as in "
      "sort(A, per_col)");
  SortOptions chosen{E::rank == Rank::row ? per_row : per_col, usual};
  (chosen.set(options), ...);
  return chosen;
}

template <Element T, Rank R, Expression E>
auto make_sort(const E& e, const Sorting& sorting) {
  working_type<Domain::ordered, element_type_of<ValueOf<E>>>();
  return make_node<Tag<Operation::sort>, T, R>(reshaped_extent(e.extent(), sorting.shape),
                                               tree_of(e), sorting);
}

// `ends` takes a row of the brackets to the shape of the result.
template <Expression E, class Ends>
auto interpolate(std::string_view name, const E& e, double q, Axis lines, const Ends& ends) {
  using T = TypeOf<working_type<Domain::reals, element_type_of<ValueOf<E>>>()>;
  const auto [bracket, weight] = interpolation(name, e.extent().shape, lines, q);
  const auto brackets = [&, &sorting = bracket] {
    if constexpr (std::same_as<T, ValueOf<E>>) {
      return make_sort<T, spread_rank<E>>(e, sorting);
    } else {
      return make_sort<T, spread_rank<E>>(cast<T>(e), sorting);
    }
  }();
  const auto low = ends(brackets, 0);
  const auto high = ends(brackets, 1);
  // Equal ends give themselves exactly, and a weight of 0 drops even an infinite end.
  return where(low == high, low, (1 - weight) * low + weight * high);
}

template <Expression E>
auto quantile_of(std::string_view name, const E& e, double q, Axis axis) {
  return interpolate(name, e, q, axis,
                     [](const auto& brackets, Index end) { return brackets.row(end).t(); });
}

template <Expression E>
auto quantile_of(std::string_view name, const E& e, double q) {
  if constexpr (BatchExpression<E>) {
    return quantile_of(name, members_as_columns(e), q, per_col);
  } else {
    return interpolate(name, all_elements(e), q, per_col, [](const auto& brackets, Index end) {
      return part_of<Rank::scalar>(brackets, element_window({2, 1}, end, 0));
    });
  }
}

}  // namespace detail

template <Expression E, class... Options>
  requires detail::AxisAndDirection<Options...>
[[nodiscard]] auto sort(const E& e, Options... options) {
  using namespace detail;
  const auto [lines, direction] = sort_options<E>(ascending, options...);
  return make_sort<ValueOf<E>, E::rank>(
      e, sorting("sort", e.extent().shape, lines, Sorted::values, direction));
}

// The positions that sort each line. Equal elements keep their order, in either direction.
template <Expression E, class... Options>
  requires detail::AxisAndDirection<Options...>
[[nodiscard]] auto argsort(const E& e, Options... options) {
  using namespace detail;
  const auto [lines, direction] = sort_options<E>(ascending, options...);
  return make_sort<Index, E::rank>(
      e, sorting("argsort", e.extent().shape, lines, Sorted::positions, direction));
}

// Interpolated linearly between the two nearest ranks. It is NaN if there is one, or no element.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto quantile(const E& e, double q, A... axis) {
  return detail::quantile_of("quantile", e, q, axis...);
}

template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto median(const E& e, A... axis) {
  return detail::quantile_of("median", e, 0.5, axis...);
}

// The numbers from 0 to n - 1 in a random order.
template <class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randperm(Index n, S... seed) {
  return argsort(
      detail::make_random<detail::Generator::bits, Index, Rank::column>({n, 1}, seed...));
}

}  // namespace lazuli
