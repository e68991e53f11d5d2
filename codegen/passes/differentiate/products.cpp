// The adjoints of products, inverses, determinants and distances. An inverse in them is a factor
// like any other, so it becomes one more solve with the factorisation that the formula has anyway.
#include <lazuli/codegen/passes/differentiate/rules.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>

#include <numeric>

namespace lazuli::detail::calculus {
namespace {

bool is_square_inverse(Expr x) {
  return (x.is(Operation::inverse) && x.shape().rows == x.shape().cols) ||
         (x.is(Operation::batch_inverse) && x.get<Method>() == Method::lu);
}

Symbol inverse_of(Expr matrix) {
  const bool is_batch = matrix.rank() == Rank::batch;
  const bool is_hermitian = matrix->promise == Promise::definite && !is_batch;
  return matrix.make({.operation = is_batch ? Operation::batch_inverse : Operation::inverse,
                      .type = matrix->type,
                      .rank = matrix.rank(),
                      .shape = matrix.shape(),
                      .children = {matrix},
                      .parameter = is_batch ? Parameter(Method::lu) : Parameter(),
                      .promise = is_hermitian ? Promise::hermitian : Promise::none});
}

// A definite matrix can only move among Hermitian ones, and a triangle of it stands for both.
void pass_to_factorised(Backward& back, Expr matrix, Symbol share) {
  if (matrix->promise == Promise::definite) {
    share = share.expr() == share.h().expr() ? share : 0.5 * (share + share.h());
    share = matrix.triangle() ? where(identity_like(share), share, 2 * share) : share;
  }
  back.pass(matrix, share);
}

// a*b for this operand. One that all the members share takes the sum over them.
Symbol product_for(Expr operand, Symbol a, Symbol b) {
  if (operand.rank() == Rank::batch || a.rank() != Rank::batch) {
    return product(a, b);
  }
  const auto wide = [](Symbol members) {
    const auto [rows, cols, count] = members.shape();
    return in_shape(members, Rank::matrix, {rows, cols * count});
  };
  return product(wide(a), wide(b.t()).t());
}

// An adjoint with equal rows or equal columns is a column times a row, which costs far less.
Symbol as_a_factor(const Backward& back) {
  const Expr g = back.adjoint.value;
  const Expr y = back.result;
  if (back.has_unchosen()) {
    return back.guarded_adjoint();
  }
  const bool repeats_a_line = g.is(Operation::each_col) || g.is(Operation::each_row);
  if (y.rank() != Rank::matrix || (g.rank() != Rank::scalar && !repeats_a_line)) {
    return back.whole_adjoint();
  }
  const auto [rows, cols, count] = y.shape();
  const Symbol one = scalar_beside(g, 1, precision_of(g));
  const Symbol column = filled(one, counting(rows, g));
  const Symbol row = filled(one, counting(cols, g).t());
  if (!repeats_a_line) {
    return product(filled(g, column), row);
  }
  return g.is(Operation::each_col) != g.flip().transposed ? product(oriented(g[0], column), row)
                                                          : product(column, oriented(g[0], row));
}

// The point nearest to the origin in the box around these. Taking it away makes none of them
// larger.
Symbol corner_of(Symbol points) {
  if (is_complex(points->type)) {
    return from_parts(corner_of(real(points)), corner_of(imag(points)));
  }
  return held(clamp(0, reduced(Reducer::min, points, ReduceTo::per_col),
                    reduced(Reducer::max, points, ReduceTo::per_col)));
}

// Row i is the sum of weights[i, j]*(X[i] - Y[j]).
Symbol weighted_differences(Symbol weights, Symbol X, Symbol Y) {
  constexpr Index most_taken_first = 4;
  const Index depth = X.shape().cols;
  if (depth > most_taken_first) {
    const Symbol corner = corner_of(X);
    const auto moved = [&](Symbol points) {
      return points - spread_over(points, ReduceTo::per_col, corner);
    };
    return spread_over(X, ReduceTo::per_row, reduced(Reducer::sum, weights, ReduceTo::per_row)) *
               moved(X) -
           product(weights, moved(Y));
  }
  std::vector<Expr> columns;
  for (Index k = 0; k < depth; ++k) {
    const auto spread_column = [&](Symbol points, ReduceTo to) {
      return spread_over(weights, to, part(points, Rank::column, col_window(points.shape(), k)));
    };
    const Symbol differences =
        spread_column(X, ReduceTo::per_row) - spread_column(Y, ReduceTo::per_col);
    columns.push_back(reduced(Reducer::sum, weights * differences, ReduceTo::per_row));
  }
  return X.expr().make(
      {Operation::hstack, columns.front()->type, Rank::matrix, X.shape(), columns});
}

}  // namespace

void through_product(Backward& back) {
  const Expr y = back.result;
  if (y->children.size() > 2) {
    return back.pass(
        std::accumulate(y->children.begin() + 1, y->children.end(), Symbol(y[0]), product),
        back.adjoint);
  }
  if (const std::optional<Expr> by_factors = kron_times_vector(y)) {
    return back.pass(*by_factors, back.adjoint);
  }
  const Symbol g = as_a_factor(back);
  const Symbol a = back.guarded_factor(y[0]).h();
  const Symbol b = back.guarded_factor(y[1]).h();
  if (y.rank() == Rank::scalar) {
    back.pass(y[0], g * b);
    return back.pass(y[1], g * a);
  }
  // The matrix of a solve takes the product of two solutions, so that a band needs no more of it.
  const auto matrix_of = [](Expr inverse) { return inverse[0].flipped(inverse.flip()); };
  if (is_square_inverse(y[0])) {
    pass_to_factorised(back, matrix_of(y[0]), -product_for(y[0], product(a, g), Symbol(y).h()));
  } else {
    back.pass(y[0], product_for(y[0], g, b));
  }
  if (is_square_inverse(y[1])) {
    pass_to_factorised(back, matrix_of(y[1]), -product_for(y[1], Symbol(y).h(), product(g, b)));
  } else {
    back.pass(y[1], product_for(y[1], a, g));
  }
}

void through_product_diagonal(Backward& back) {
  const Expr y = back.result;
  back.pass_moved(y[0], [&](Symbol g) { return placed(g, y.get<Window>(), y[0]); });
}

// That of a tall matrix also moves with the residual.
void through_inverse(Backward& back) {
  const Symbol P = back.result;
  const Symbol A = back.result[0];
  const Symbol G = back.whole_adjoint();
  Symbol share = -product(product(P.h(), G), P.h());
  if (A.shape().rows != A.shape().cols) {
    const Symbol outside = product(product(G.h(), P), P.h());
    share = share + outside - product(A, product(P, outside));
  }
  pass_to_factorised(back, A, share);
}

void through_determinant(Backward& back) {
  const Expr y = back.result;
  const Symbol g = back.adjoint.value;
  pass_to_factorised(back, y[0], (y.is(Operation::det) ? g * conj(y) : g) * inverse_of(y[0]).h());
}

// A batch's pivots serve only for determinants, in which each counts in proportion to its size.
void through_piece(Backward& back) {
  const Expr y = back.result;
  if (y.get<PieceOf>().piece != FactorPart::pivots) {
    return through_nothing(back);
  }
  const Symbol by_logdet = reduced(Reducer::mean, back.whole_adjoint() * conj(y), ReduceTo::scalar);
  pass_to_factorised(back, y[0],
                     spread_over(y[0], ReduceTo::scalar, by_logdet) * inverse_of(y[0]).h());
}

void through_distances(Backward& back) {
  const Expr y = back.result;
  const Symbol g = back.guarded_adjoint();
  const auto points = [&](std::size_t side) {
    return cast_to(in_precision(precision_of(y), y[side]->type), back.guarded_factor(y[side]));
  };
  back.pass(y[0], 2 * weighted_differences(g, points(0), points(1)));
  back.pass(y[1], 2 * weighted_differences(g.t(), points(1), points(0)));
}

}  // namespace lazuli::detail::calculus
