// The best elements, the true positions and the distinct values. These compute at once.
#pragma once

#include <lazuli/batch.hpp>
#include <lazuli/decompositions.hpp>
#include <lazuli/lazy/indexing.hpp>
#include <lazuli/lazy/scans.hpp>
#include <lazuli/lazy/shifts.hpp>
#include <lazuli/lazy/sorting.hpp>

namespace lazuli {

template <Element T, Rank R>
struct TopK {
  typename detail::Owner<T, R>::Type values;
  typename detail::Owner<Index, R>::Type indices;
};

// The k largest elements of each line, or the smallest, best first. Of equal ones, the first wins.
template <Expression E, class... Options>
  requires detail::AxisAndDirection<Options...>
[[nodiscard]] TopK<detail::ValueOf<E>, E::rank> topk(const E& e, Index k, Options... options) {
  using namespace detail;
  const auto [lines, direction] = sort_options<E>(descending, options...);
  const Sorting best = best_of(e.extent().shape, lines, k, direction);
  const Picking picked{best.shape, lines == per_col ? Dimension::rows : Dimension::cols,
                       Indices::trusted};
  const auto positions = make_sort<Index, E::rank>(e, best);
  auto [values, indices] = computed_together(make_pick<E::rank>(e, positions, picked), positions);
  return {std::move(values), std::move(indices)};
}

// The positions that are true, counted column by column. It waits, to learn how many there are.
template <Expression E>
[[nodiscard]] Vector<Index> find(const E& mask) {
  static_assert(!BatchExpression<E>, "lazuli: find takes a vector or a matrix");
  detail::working_type<detail::Domain::truths, detail::element_type_of<detail::ValueOf<E>>>();
  const Vector<Index> so_far = cumsum(detail::all_elements(mask));
  const Index found = so_far.size() > 0 ? so_far.at(so_far.size() - 1) : 0;
  return searchsorted(so_far, arange<Index>(1, found + 1));
}

template <Expression M>
auto detail::indices_of_mask(const M& mask, Index lines) {
  static_assert(VectorExpression<M>,
                "lazuli: a mask that picks is a vector; for a matrix write "
                "where(mask, A, B), or index reshape(A, A.size(), 1).col(0)");
  check_mask_size(mask.size(), lines);
  return find(mask);
}

// The distinct values in ascending order, with one NaN at most. It waits, as find does.
template <Expression E>
[[nodiscard]] Vector<detail::ValueOf<E>> unique(const E& e) {
  static_assert(!BatchExpression<E>, "lazuli: unique takes a vector or a matrix");
  const Vector<detail::ValueOf<E>> sorted = sort(detail::all_elements(e));
  const auto before = shift(sorted, 1);
  return sorted[arange<Index>(sorted.size()) == 0 || (sorted != before && !isnan(before))];
}

}  // namespace lazuli
