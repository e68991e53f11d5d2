// Elements, rows, columns and members that indices pick, and sums by label.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/writable.hpp>

namespace lazuli {
namespace detail {

template <Expression I>
constexpr void check_indices() {
  static_assert(I::rank == Rank::column,
                "lazuli: indices are a column; transpose a row, and read one element with "
                "at(i.value())");
  static_assert(
      std::same_as<ValueOf<I>, Index>,
      "lazuli: indices are a column of Index; convert them with cast<Index>(e), or turn a "
      "mask into them with find(mask)");
}

// The indices have the shape of the result, or are a line that is repeated over it.
template <Rank R, Expression E, Expression I>
auto make_pick(const E& e, const I& indices, const Picking& picking) {
  return make_node<Tag<Operation::pick>, ValueOf<E>, R>(
      joined_extent("index", picking.shape, e.extent(), indices.extent()), tree_of(e),
      tree_of(indices), picking);
}

template <Dimension D, Expression E, Expression I>
auto pick_lines(E& e, const I& idx, Indices indices) {
  check_indices<I>();
  Picking lines = picking("index", e.extent().shape, D, idx.size());
  lines.indices = indices;
  const auto picked = [&] {
    if constexpr (D == Dimension::cols) {
      return make_pick<rank_of<E>>(e, idx.t(), lines);
    } else {
      return make_pick<rank_of<E>>(e, idx, lines);
    }
  };
  if constexpr (Writable<E>) {
    return WritableFormula(picked());
  } else {
    return picked();
  }
}

// find(mask), which needs arrays. The mask has an element for each of so many lines.
template <Expression M>
auto indices_of_mask(const M& mask, Index lines);

template <Dimension D, Expression E, Expression I>
auto select_lines(E& e, const I& idx) {
  const Shape whole = e.extent().shape;
  if constexpr (std::same_as<ValueOf<I>, bool>) {
    return pick_lines<D>(e, indices_of_mask(idx, extent_along(D, whole)), Indices::trusted);
  } else if constexpr (!std::same_as<I, IndexRange>) {
    return pick_lines<D>(e, idx, Indices::checked);
  } else if constexpr (D == Dimension::members) {
    check_within(idx.progression(), whole.count);
    return pick_lines<D>(e, idx, Indices::trusted);
  } else {
    return e.template part<rank_of<E>>(strided_window(whole, D, idx.progression()));
  }
}

// The sums of the terms' rows with each label.
template <Element T, Rank R, Expression L, Expression X>
auto make_sums(std::string_view name, const L& labels, const X& terms, Index bins,
               Picking picking) {
  check_indices<L>();
  const Extent extent = sums_extent(name, terms.extent(), labels.extent(), bins, picking.indices);
  return make_node<Tag<Operation::scatter>, T, R>(extent, make_constant<T, R>(extent.shape, 0),
                                                  tree_of(labels), tree_of(terms), picking);
}

template <Expression L>
auto make_counts(std::string_view name, const L& labels, Index bins, Indices indices) {
  const Shape shape{labels.size(), 1};
  return make_sums<Index, Rank::column>(name, labels, ones<Index>(shape.rows), bins,
                                        {shape, Dimension::rows, indices, Combine::count});
}

}  // namespace detail

// A column with element idx[i] of each row or column. Of a batch, idx is a column or a batch of
// them.
template <Expression E, Expression I>
[[nodiscard]] auto take_along(const E& A, const I& idx, Axis axis) {
  using namespace detail;
  static_assert(MatrixExpression<E> || BatchExpression<E>,
                "lazuli: take_along takes a matrix or a batch; of a vector write x[idx]");
  if constexpr (!BatchExpression<E> || !BatchExpression<I> || !std::same_as<ValueOf<I>, Index>) {
    check_indices<I>();
  }
  return make_pick<BatchExpression<E> ? Rank::batch : Rank::column>(
      A, idx, picking_along(A.extent().shape, idx.extent().shape, I::rank, axis));
}

// Row k is the sum of the rows of X whose label is k. Its error is that of a sum.
template <Expression X, Expression L>
[[nodiscard]] auto sum_by(const X& terms, const L& labels, Index k) {
  using namespace detail;
  static_assert(X::rank == Rank::column || MatrixExpression<X>,
                "lazuli: sum_by takes a matrix or a column");
  using T = TypeOf<working_type<Domain::numbers, element_type_of<ValueOf<X>>>()>;
  const Picking rows{terms.extent().shape, Dimension::rows, Indices::checked, Combine::add};
  if constexpr (is_half_v<T>) {
    return cast<T>(make_sums<float, X::rank>("sum_by", labels, terms, k, rows));
  } else {
    return make_sums<T, X::rank>("sum_by", labels, terms, k, rows);
  }
}

// How often each label from 0 to k - 1 occurs.
template <Expression L>
[[nodiscard]] auto bincount(const L& labels, Index k) {
  return detail::make_counts("bincount", labels, k, detail::Indices::checked);
}

// The edges of the bins are low + i*step in double. The last bin includes `high`, and what is
// outside, or NaN, is left out.
template <Expression E>
[[nodiscard]] auto histogram(const E& x, double low, double high, Index bins) {
  using namespace detail;
  static_assert(!BatchExpression<E>, "lazuli: histogram takes a vector or a matrix");
  const double step = bin_width(low, high, bins);
  const auto value = cast<double>(all_elements(x));
  const auto edge = rint((value - low) * (1 / step));
  const auto bin = where(value < edge * step + low, edge - 1, edge);
  return make_counts("histogram",
                     where(low <= value && value <= high, min(cast<Index>(bin), bins - 1), -1),
                     bins, Indices::trusted);
}

// For each element of v, the first position in the ascending vector whose element is not less.
template <Expression S, class V>
  requires detail::Operands<S, V>
[[nodiscard]] auto searchsorted(const S& sorted, const V& v) {
  using namespace detail;
  static_assert(VectorExpression<S>, "lazuli: searchsorted looks in a vector");
  constexpr ElementType working = working_type<Domain::ordered, common_of<S, V>().type>();
  const auto wanted = as_tree<working>(v);
  return make_node<Tag<Operation::search, nullptr, working>, Index, rank_of<decltype(wanted)>>(
      joined_extent("searchsorted", known("searchsorted", wanted.extent().shape), wanted.extent(),
                    sorted.extent()),
      wanted, all_elements(sorted));
}

}  // namespace lazuli
