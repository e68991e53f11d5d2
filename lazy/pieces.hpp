// The nodes behind the factorisations and decompositions.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/operators.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/solves.hpp>

#include <cmath>
#include <limits>

namespace lazuli::detail {

// The diagonal that a method finds: one value for each row or column, whichever are fewer.
template <Method M, Element T, Expression E>
auto make_spectrum(const E& matrix) {
  return make_piece<M, FactorPart::vector, T>(matrix, {std::min(matrix.rows(), matrix.cols()), 1});
}

// A power of two. The matrix over it is far from both ends of the range, and so is its spectrum.
// It is 1 for an ordinary matrix, whose smallest elements are then not put at risk.
template <Expression E, class R = Real<ValueOf<E>>>
auto excess_scale(const E& matrix) {
  check_factorisable<E>();
  using Limits = std::numeric_limits<R>;
  const double limit = Limits::epsilon() / std::sqrt(Limits::min());  // as in LAPACK's drivers
  const auto size = apply<Function::binade>(mean(fmin(abs(matrix), Limits::max())));
  return size / clamp(size, 1 / limit, limit);
}

// An empty matrix has no pivots to test.
template <Method M, StorageScheme S = StorageScheme::dense, Expression E>
auto make_dependent_column(const E& matrix) {
  return make_piece<M, FactorPart::dependent, Index, S>(matrix,
                                                        {matrix.extent().shape.empty() ? 0 : 1, 1});
}

// The inverse of the matrix that these pieces came from. The last is its dependent column.
template <Method M, Expression Left, Stored... Rest>
auto make_kept_inverse(const Left& left, const Rest&... rest) {
  return make_node<Tag<Operation::kept_inverse, PieceOf{M}>, ValueOf<Left>, Rank::matrix>(
      transposed_extent(left.extent()), tree_of(left), tree_of(rest)...);
}

// The thin Q of a QR factorisation. Without scales, the first array is Q already.
template <Stored Left, Stored Line>
auto make_orthogonal_factor(const Left& reflectors, const Line& scales, const Left& triangle) {
  const Shape shape{reflectors.rows(), std::min(reflectors.rows(), reflectors.cols())};
  return make_node<Tag<Operation::orthogonal_factor>, ValueOf<Left>, Rank::matrix>(
      reshaped_extent(reflectors.extent(), shape), tree_of(reflectors), tree_of(scales),
      tree_of(triangle), shape);
}

}  // namespace lazuli::detail
