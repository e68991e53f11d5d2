#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/order/candidates.hpp>

namespace lazuli::detail {
namespace {

// What a factor multiplies by, or divides by if it is the inverse of a diagonal matrix.
struct Scaler {
  Expr elements;
  bool divides = false;
};

Scaler scaler_of(Expr factor) {
  if (!is_diagonal(kind_of(factor))) {
    return {factor};
  }
  const Expr diagonal = diagonal_of(factor);
  const bool divides = diagonal.is(Function::divide) && diagonal[0].is(Operation::constant) &&
                       diagonal[0].get<double>() == 1;
  return {divides ? diagonal[1] : diagonal, divides};
}

}  // namespace

// IA = A, diagmat(c) diagmat(d) = diagmat(c % d), and diagmat(d) A = each_col(d) % A
Expr multiplied(Expr a, Expr b, ElementType precision, const Symmetries& symmetries, Graph& graph) {
  const Expr product = product_of(Operation::matmul, precision, {a, b}, symmetries);
  const bool is_solve = kind_of(a) == FactorKind::inverse || kind_of(b) == FactorKind::inverse;
  if (is_solve || (!is_diagonal(kind_of(a)) && !is_diagonal(kind_of(b)))) {
    return product;
  }
  if (kind_of(a) == FactorKind::identity || kind_of(b) == FactorKind::identity) {
    const Expr other = kind_of(b) == FactorKind::identity ? a : b;
    return is_integer(other->type) ? cast_to(product->type, other) : other;
  }
  graph.note(Rewrite::Kind::scaling, "a diagonal factor scales rows or columns");
  Scaler left = scaler_of(a);
  Scaler right = scaler_of(b);
  const bool stays_diagonal = is_diagonal(kind_of(a)) && is_diagonal(kind_of(b));
  if (!stays_diagonal) {
    Expr& diagonal = is_diagonal(kind_of(a)) ? left.elements : right.elements;
    diagonal = spread(diagonal, is_diagonal(kind_of(a)) ? per_row : per_col, product.rank(),
                      product.shape());
  }
  if (left.divides && right.divides) {
    left = {diagonal_of(a)};
  } else if (left.divides) {
    std::swap(left, right);
  }
  const Expr scaled = applied(right.divides ? Function::divide : Function::multiply, precision,
                              {left.elements, right.elements});
  return stays_diagonal ? diagonal_matrix(scaled) : scaled;
}

}  // namespace lazuli::detail
