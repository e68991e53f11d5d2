// Finds the formulas that are bands, from their types, and how wide each is.
#pragma once

#include <lazuli/lazy/indexing.hpp>
#include <lazuli/lazy/structure.hpp>

namespace lazuli::detail {

// A sum has the greater of its terms' patterns.
enum class Pattern : std::uint8_t { diagonal, band, dense };

// Whether the node only adds, scales or flips its matrices.
template <class Op, class... Children>
constexpr bool keeps_pattern() {
  using enum Operation;
  if constexpr (Op::operation == apply) {
    const std::array is_scalar{(Children::rank == Rank::scalar)...};
    const bool is_sum = Op::detail == Function::add || Op::detail == Function::subtract;
    return Op::detail == Function::negate || Op::detail == Function::scale ||
           (Op::detail == Function::divide && is_scalar.back()) ||
           (is_sum && !is_scalar.front() && !is_scalar.back());
  } else {
    return Op::operation == transpose || Op::operation == conjugate || Op::operation == spd ||
           Op::operation == cast;
  }
}

template <class X>
inline constexpr Pattern pattern_of = Pattern::dense;

template <class Op, class T, class... Children>
inline constexpr Pattern pattern_of<Node<Op, T, Rank::matrix, Children...>> = [] {
  if constexpr (Op::operation == Operation::wrap) {
    return Op::detail.scheme == StorageScheme::band ? Pattern::band : Pattern::dense;
  } else if constexpr (Op::operation == Operation::generate) {
    return Op::detail == Generator::identity ? Pattern::diagonal : Pattern::dense;
  } else if constexpr (keeps_pattern<Op, Children...>()) {
    return std::max(
        {(Children::rank == Rank::scalar ? Pattern::diagonal : pattern_of<Children>)...});
  } else {
    return Op::operation == Operation::diagmat ? Pattern::diagonal : Pattern::dense;
  }
}();

template <class E>
concept BandFormula = MatrixExpression<E> && pattern_of<Tree<E>> == Pattern::band;

template <class Op, class T, Rank R, class... Children>
Bandwidth bandwidth_of(const Node<Op, T, R, Children...>& x) {
  if constexpr (pattern_of<Plain<decltype(x)>> != Pattern::band) {
    return {};
  } else if constexpr (Op::operation == Operation::wrap) {
    return hana::at_c<1>(x.children()).bandwidth(Op::detail);
  } else {
    const Bandwidth all = hana::unpack(x.children(), [](const auto&... child) {
      return Bandwidth{std::max({bandwidth_of(child).below...}),
                       std::max({bandwidth_of(child).above...})};
    });
    return Op::operation == Operation::transpose ? Bandwidth{all.above, all.below} : all;
  }
}

// The band storage of so many diagonals of a square matrix.
template <Expression E>
auto diagonals_of(const E& square, Bandwidth width) {
  const Shape shape{width.below + 1 + width.above, square.cols()};
  const auto rows =
      each_col(arange<Index>(shape.rows) - width.above) + each_row(arange<Index>(shape.cols));
  return make_pick<Rank::matrix>(square, rows, {shape, Dimension::rows, Indices::trusted});
}

}  // namespace lazuli::detail
