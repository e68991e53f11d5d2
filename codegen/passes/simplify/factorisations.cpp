#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/simplify/rules.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {
namespace {

// The length of the sums in the multiplication that was written last.
Index depth_of(Expr matrix) {
  const Expr core = core_of(matrix);
  if (!core.is(Operation::product)) {
    return 0;
  }
  const std::vector<int>& depths = core.get<Brackets>().depths;
  return core[std::ranges::min_element(depths) - depths.begin()].shape().cols;
}

Expr factorise_node(Expr matrix, Factorisation how) {
  const bool is_promised = matrix->promise == Promise::definite;
  how.unless_definite =
      is_promised || how.use == Factorisation::Use::kept ? Cause::indefinite : Cause::singular;
  how.depth = depth_of(matrix);
  how.triangle = matrix.triangle().value_or(lower);
  // Without its promise, the matrix is the same value as its other uses.
  const Expr child = is_promised ? matrix.promised(Promise::none) : matrix;
  return matrix.make({Operation::factorise,
                      matrix->type,
                      matrix.rank(),
                      matrix.shape(),
                      {how.method == Method::diagonal ? diagonal_of(child) : child},
                      how});
}

// A definite batch is solved with its Cholesky factors.
std::optional<Expr> with_batch_factors(Expr x) {
  if (x.get<Method>() == Method::cholesky ||
      (x->promise != Promise::definite && x[0]->promise != Promise::definite)) {
    return std::nullopt;
  }
  const Expr factors = x.make({Operation::batch_factor, x->type, Rank::batch, x.shape(), {x[0]}});
  return x.make(
      {Operation::batch_inverse, x->type, Rank::batch, x.shape(), {factors}, Method::cholesky});
}

Expr pivots_of_definite_members(Expr x) {
  const Expr factors =
      x.make({Operation::batch_factor, x->type, Rank::batch, x[0].shape(), {x[0]}});
  const Expr roots = part_of(factors, Rank::batch, {.shape = x.shape(), .shear = 1});
  return applied(Function::multiply, x->type, {roots, roots});
}

}  // namespace

Method Factorisations::method_for(Expr matrix) const {
  if (matrix.shape().rows != matrix.shape().cols) {
    return Method::qr;
  }
  if (is_diagonal(kind_of(matrix))) {
    return Method::diagonal;
  }
  // Under spd, a triangle stands for the symmetric matrix that it is half of.
  if (matrix.triangle() && matrix->promise != Promise::definite) {
    return Method::triangular;
  }
  return definiteness_.is_semidefinite(matrix) ? Method::cholesky : Method::lu;
}

std::optional<Expr> Factorisations::known(Expr matrix, Method method) const {
  for (const Flip flip : all_flips) {
    if (const auto found = known_.find({matrix.flipped(flip), method}); found != known_.end()) {
      return found->second.flipped(flip);
    }
  }
  return std::nullopt;
}

Expr Factorisations::factors_of(Expr matrix, Method method) {
  const std::optional<Expr> factors = known(matrix, method);
  if (!factors) {
    return known_.emplace(std::pair{matrix, method}, factorise_node(matrix, {method}))
        .first->second;
  }
  if (method >= Method::cholesky) {
    graph_.note(Rewrite::Kind::sharing,
                text("one ", entry_of(method).in_words, " factorisation of a ", matrix.shape(),
                     " matrix serves again"));
  }
  return *factors;
}

Expr Factorisations::inverse_of(Expr x) {
  const Expr matrix = x[0];
  if (kind_of(matrix) == FactorKind::identity) {
    return cast_to(x->type, matrix);
  }
  const Method method = method_for(matrix);
  const Expr factors = factors_of(matrix, method);
  graph_.note(Rewrite::Kind::solve,
              text("a ", matrix.shape(), " matrix is solved by ", entry_of(method).in_words));
  if (method == Method::diagonal) {
    const Expr divisors = x.make({Operation::piece,
                                  x->type,
                                  Rank::column,
                                  {x.shape().rows, 1},
                                  {factors.unflipped()},
                                  PieceOf{method, FactorPart::left}});
    return diagonal_matrix(applied(
        Function::divide, x->type,
        {constant_like(divisors, 1), divisors.flipped({.conjugated = factors.flip().conjugated})}));
  }
  // inv(A)' = inv(A'), so an inverse has the symmetry of its matrix.
  Promise promise = Promise::none;
  if (const auto symmetry = symmetry_between(matrix, matrix);
      symmetry || method == Method::cholesky) {
    promise = symmetry == Symmetry::symmetric ? Promise::symmetric : Promise::hermitian;
  }
  return x
      .make({.operation = Operation::inverse,
             .type = x->type,
             .rank = x->rank,
             .shape = factors->shape.transposed(),
             .children = {factors.unflipped()},
             .promise = promise})
      .flipped(factors.flip());
}

std::optional<Expr> Factorisations::for_solve(Expr x) {
  if (x.is(Operation::piece)) {
    const auto [method, piece, scheme] = x.get<PieceOf>();
    if (piece == FactorPart::pivots && x[0]->promise == Promise::definite) {
      return pivots_of_definite_members(x);
    }
    const Expr factors =
        factorise_node(x[0], {.method = method, .use = Factorisation::Use::kept, .scheme = scheme});
    if (!leaves_factors_in_place(method) || x.rank() == Rank::batch) {
      return x.with_children({factors});
    }
    // They may lie in an array that the program writes over, so two decompositions share none.
    // Each stores this piece first.
    kept_ += piece == FactorPart::left ? 1 : 0;
    return x.with_children({factors.with_serial(kept_)});
  }
  if (x.is(Operation::batch_inverse)) {
    return with_batch_factors(x);
  }
  // A band is followed by its dense factors and by those in band storage. A GPU has no use for the
  // second, and may keep neither.
  if (x.is(Operation::kept_inverse) && x[0].is(Operation::wrap) && x[2].shape().empty()) {
    if (!x[1].shape().empty()) {
      std::vector<Expr> dense{x[1]};
      dense.insert(dense.end(), x->children.begin() + 3, x->children.end());
      return x.with_children(dense);
    }
    const Expr band = x.get<Method>() == Method::cholesky ? x[0].promised(Promise::definite) : x[0];
    return inverse_of(x.make({Operation::inverse, x->type, x->rank, x->shape, {band}}));
  }
  return x.is(Operation::inverse) ? std::optional(inverse_of(x)) : std::nullopt;
}

// det(P'LU) is the product of U's diagonal, with a sign for each swap, and det(LL') = det(L)².
std::optional<Expr> Factorisations::for_determinant(Expr x) {
  if (!is_determinant(x->operation)) {
    return std::nullopt;
  }
  const Expr matrix = x[0];
  Method method = method_for(matrix);
  // Z'*Z may be singular, and then its determinant is 0. So that takes LU, unless it is solved too.
  if (method == Method::cholesky && matrix->promise != Promise::definite &&
      !known(matrix, method)) {
    method = Method::lu;
  }
  const Reducer reducer = x.is(Operation::logdet) ? Reducer::sum : Reducer::prod;
  const Expr factors = factors_of(matrix, method);
  if (method == Method::triangular && matrix.is(Operation::wrap) &&
      matrix.get<Wrapper>().form.half.diag == Diag::unit) {
    return x.make({Operation::pivot_term, x->type, Rank::scalar, {1, 1}, {factors}, x->operation});
  }
  const Expr terms = x.make({Operation::pivot_term,
                             x->type,
                             Rank::column,
                             {matrix.shape().rows, 1},
                             {factors},
                             x->operation});
  return reduction_of({terms}, {reducer, ReduceTo::scalar}, x->type, Rank::scalar, {1, 1});
}

}  // namespace lazuli::detail
