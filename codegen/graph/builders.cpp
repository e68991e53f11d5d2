#include <lazuli/codegen/graph/builders.hpp>

namespace lazuli::detail {

Expr applied(Function function, ElementType precision, std::vector<Expr> operands) {
  const ElementType working = product_type(precision, operands);
  const Expr like = std::ranges::max(operands, {}, &Expr::rank);
  return like.make({Operation::apply, yielded(entry_of(function).yield, working), like.rank(),
                    like.shape(), std::move(operands), function, working});
}

Expr constant_like(Expr like, double value) {
  return like.make({Operation::constant, like->type, like.rank(), like.shape(), {}, value});
}

Expr scalar_beside(Expr neighbour, double value, ElementType type) {
  return neighbour.make({Operation::constant, type, Rank::scalar, {1, 1}, {}, value});
}

Expr positions_beside(Expr neighbour, Index size) {
  return neighbour.make(
      {Operation::generate, ElementType::index, Rank::column, {size, 1}, {}, Generator::position});
}

Expr remapped(Expr x, Rank rank, const Remap& remap) {
  return x.make({Operation::remap, x->type, rank, remap.shape, {x}, remap});
}

Expr cast_to(ElementType type, Expr x) {
  return x->type == type ? x : x.make({Operation::cast, type, x.rank(), x.shape(), {x}});
}

Expr part_of(Expr x, Rank rank, const Window& window) {
  return x.make({Operation::part, x->type, rank, window.shape, {x}, window});
}

Expr spread(Expr vector, Axis varying, Rank rank, Shape shape) {
  return vector.make({varying == per_row ? Operation::each_col : Operation::each_row,
                      vector->type,
                      rank,
                      shape,
                      {vector}});
}

Expr reduction_of(std::vector<Expr> terms, const Reduction& reduction, ElementType type, Rank rank,
                  Shape shape) {
  const Expr first = terms.front();
  return first.make({Operation::reduce, reduced_type(reduction.reducer, type), rank, shape,
                     std::move(terms), reduction, computed_type(type)});
}

Expr reduced_to_a_scalar(Expr terms, const Reduction& reduction) {
  if (terms.rank() == Rank::batch) {
    terms = reduction_of({terms}, reduction, terms->type, Rank::column, {terms.shape().count, 1});
  }
  return terms.rank() == Rank::scalar
             ? terms
             : reduction_of({terms}, reduction, terms->type, Rank::scalar, {1, 1});
}

Expr stored_node(Expr x, ElementType type) {
  return x.make({Operation::stored, type, x.rank(), x.shape(), {x}});
}

Expr in_memory(Expr x) { return is_in_memory(x) ? x : stored_node(x, computed_type(x->type)); }

ElementType product_type(ElementType precision, std::span<const Expr> factors) {
  const bool is_any_complex =
      std::ranges::any_of(factors, [](Expr x) { return is_complex(x->type); });
  return is_any_complex ? complex_type(precision) : real_type(precision);
}

Expr product_of(Operation operation, ElementType precision, std::vector<Expr> factors,
                Parameter parameter) {
  const Expr first = factors.front();
  const Expr last = factors.back();
  // A scalar here is a row times a column, so it is like a row on the left and a column on the
  // right.
  const Rank rank = product_rank(first.rank() == Rank::scalar ? Rank::row : first.rank(),
                                 last.rank() == Rank::scalar ? Rank::column : last.rank());
  const ElementType type = product_type(precision, factors);
  return first.make({operation,
                     type,
                     rank,
                     {first.shape().rows, last.shape().cols},
                     std::move(factors),
                     std::move(parameter)});
}

Expr with_coefficients(const Term& term, Expr core) {
  const ElementType precision = core->type;
  Expr x = term.negated ? applied(Function::negate, precision, {core}) : core;
  for (const std::vector<Expr>* coefficients : {&term.numbers, &term.scalars}) {
    for (const Expr coefficient : *coefficients) {
      x = applied(Function::scale, precision, {coefficient, x});
    }
  }
  return x;
}

Expr diagonal_of(Expr matrix) {
  if (matrix.is(Operation::diagmat)) {
    return matrix[0].flipped({.transposed = matrix[0].rank() == Rank::row});
  }
  const Expr diagonal = part_of(matrix, Rank::column, diagonal_window(matrix.shape()));
  return kind_of(matrix) == FactorKind::identity ? constant_like(diagonal, 1) : diagonal;
}

Expr diagonal_matrix(Expr column) {
  const Index n = column.shape().size();
  return column.make({Operation::diagmat, column->type, Rank::matrix, {n, n}, {column}});
}

Expr identity_like(Expr x) {
  return x.make({Operation::generate, x->type, Rank::matrix, x.shape(), {}, Generator::identity});
}

Expr off_diagonal(Expr x) {
  return applied(Function::where, x->type, {identity_like(x), constant_like(x, 0), x});
}

Expr in_band_storage(Expr x) {
  const auto [below, above] = x.band().value();
  const Shape shape = x.shape();
  const bool is_triangular = x.triangle() && shape.rows == shape.cols;
  const Wrapper wrapper{
      {StorageScheme::band, is_triangular ? MatrixKind::triangular : MatrixKind::general},
      {shape, {x.triangle().value_or(lower)}, below, above}};
  // Each diagonal is written at once, so it is a column in memory.
  const Expr diagonals = x.make({Operation::band_storage,
                                 computed_type(x->type),
                                 Rank::matrix,
                                 {shape.cols, below + 1 + above},
                                 {x},
                                 wrapper});
  return x.make({Operation::wrap,
                 diagonals->type,
                 Rank::matrix,
                 shape,
                 {stored_node(diagonals, diagonals->type).flipped(transposing)},
                 wrapper});
}

Brackets brackets_of(std::vector<int> depths, bool bind) {
  const auto renumber = [](const auto& self, std::span<int> run, int depth) -> void {
    if (!run.empty()) {
      const auto top = std::ranges::min_element(run);
      *top = depth;
      self(self, {run.begin(), top}, depth + 1);
      self(self, {top + 1, run.end()}, depth + 1);
    }
  };
  renumber(renumber, depths, 0);
  return {std::move(depths), bind};
}

}  // namespace lazuli::detail
