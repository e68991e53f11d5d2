// The same elements moved, padded or repeated. Each is a way of loading, so none is ever stored.
#pragma once

#include <lazuli/lazy/shaping.hpp>

namespace lazuli {
namespace detail {

template <Rank R, Expression E>
auto make_remap(const E& e, const Remap& remap) {
  static_assert(!ScalarExpression<E>, "lazuli: this takes an array, not a scalar");
  return make_node<Tag<Operation::remap>, ValueOf<E>, R>(reshaped_extent(e.extent(), remap.shape),
                                                         tree_of(e), remap);
}

template <Expression E>
auto shift_line(std::string_view name, const E& x, Index k, Edge edge) {
  static_assert(VectorExpression<E>, "lazuli: a matrix moves two ways, as in roll(A, down, right)");
  constexpr bool is_row = E::rank == Rank::row;
  return make_remap<E::rank>(
      x, shifting(name, x.extent().shape, is_row ? 0 : k, is_row ? k : 0, edge));
}

}  // namespace detail

// Element i goes to i + k, and what leaves one end comes in at the other.
template <Expression E>
[[nodiscard]] auto roll(const E& x, Index k) {
  return detail::shift_line("roll", x, k, Edge::wrap);
}

template <Expression E>
[[nodiscard]] auto roll(const E& A, Index down, Index right) {
  return detail::make_remap<E::rank>(
      A, detail::shifting("roll", A.extent().shape, down, right, Edge::wrap));
}

// The same, where the edge fills the gap.
template <Expression E>
[[nodiscard]] auto shift(const E& x, Index k, Edge edge = Edge::zero) {
  return detail::shift_line("shift", x, k, edge);
}

template <Expression E>
[[nodiscard]] auto shift(const E& A, Index down, Index right, Edge edge = Edge::zero) {
  return detail::make_remap<E::rank>(
      A, detail::shifting("shift", A.extent().shape, down, right, edge));
}

template <Expression E>
[[nodiscard]] auto pad(const E& x, Index before, Index after, Edge edge = Edge::zero) {
  using detail::Margins;
  static_assert(VectorExpression<E>,
                "lazuli: a matrix has four margins, as in pad(A, top, bottom, left, right)");
  const auto margins = E::rank == Rank::row ? Margins{0, 0, before, after} : Margins{before, after};
  return detail::make_remap<E::rank>(x, detail::padding(x.extent().shape, margins, edge));
}

template <Expression E>
[[nodiscard]] auto pad(const E& A, Index top, Index bottom, Index left, Index right,
                       Edge edge = Edge::zero) {
  return detail::make_remap<detail::spread_rank<E>>(
      A, detail::padding(A.extent().shape, {top, bottom, left, right}, edge));
}

// So many copies down and across.
template <Expression E>
[[nodiscard]] auto repmat(const E& A, Index down, Index across) {
  return detail::make_remap<detail::spread_rank<E>>(
      A, detail::tiling("repmat", A.extent().shape, down, across));
}

// Block (i, j) is A(i, j)*B. Of two columns it is a column, and of two rows a row.
template <Expression L, Expression R>
[[nodiscard]] auto kron(const L& A, const R& B) {
  using namespace detail;
  static_assert(
      (MatrixExpression<L> || VectorExpression<L>) && (MatrixExpression<R> || VectorExpression<R>),
      "lazuli: kron takes matrices or vectors");
  constexpr ElementType type = working_type<Domain::numbers, common_of<L, R>().type>();
  const Shape blocks = known("kron", A.extent().shape);
  const Shape shape = tiling("kron", B.extent().shape, blocks.rows, blocks.cols).shape;
  return make_node<Tag<Operation::kron>, TypeOf<type>, L::rank == R::rank ? L::rank : Rank::matrix>(
      joined_extent("kron", shape, A.extent(), B.extent()), tree_of(A), tree_of(B), shape);
}

}  // namespace lazuli
