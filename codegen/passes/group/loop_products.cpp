// Products that are a loop's work: a column times a row, and, with a sum after it, any product
// whose result is a vector or a scalar.
#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/passes/group/grouper.hpp>

namespace lazuli::detail {
namespace {

using Reason = std::optional<std::string_view>;

// A*x sums each row of A % each_row(x), and x'*A each column of A % each_col(x).
struct VectorProduct {
  explicit VectorProduct(const Multiplication& product)
      : is_on_right(product.shape().rows == 1),
        matrix(is_on_right ? product.b : product.a),
        vector(is_on_right ? product.a : product.b),
        fold{matrix.shape(), is_on_right ? ReduceTo::per_col : ReduceTo::per_row, product.shape()} {
  }

  bool is_on_right;
  Expr matrix;
  Expr vector;
  Fold fold;
};

bool gives_a_vector(const Multiplication& product) {
  return (product.shape().rows == 1 || product.shape().cols == 1) && !product.is_solve() &&
         !product.structured_side();
}

Reason reason_to_fold_into(const LoopSoFar& loop, const Multiplication& product,
                           const Grouper& grouper) {
  const Reason in_any_loop = reason_to_fold(product, grouper.planning);
  if (in_any_loop || !gives_a_vector(product)) {
    return in_any_loop;
  }
  const VectorProduct parts(product);
  const Work work{.type = product.type,
                  .shape = parts.matrix.shape(),
                  .is_transposed = (grouper.expected_array(parts.matrix).layout() == row_major) ==
                                   (product.shape().cols == 1),
                  .saves_a_kernel = loop.accepts(parts.fold),
                  .depth = product.depth()};
  return reason_for_own_kernel(Routine::gemv, work, grouper.planning);
}

Expr folded(Expr x, std::string_view reason, LoopSoFar& loop, Grouper& grouper) {
  const VectorProduct parts(Multiplication(x, grouper.planning));
  if (!loop.take(x, parts.fold)) {
    return grouper.as_array(x, computed_type(x->type));
  }
  const auto element_of = [&](Expr factor) {
    return is_formula(factor) ? grouper.as_terms(factor) : grouper.as_array(factor);
  };
  const bool is_scalar = x.shape().size() == 1;
  // A vector's formula is worth storing if each of its elements is used more than once.
  const Expr along = is_scalar ? element_of(parts.vector) : grouper.as_array(parts.vector);
  const Reduction sum{
      Reducer::sum, parts.fold.to, {is_scalar ? Routine::reduce : Routine::gemv, reason}};
  return reduction_of({element_of(parts.matrix), along.flipped(transposing)}, sum,
                      computed_type(x->type), x.rank(), x.shape());
}

}  // namespace

Reason reason_to_fold(const Multiplication& product, const Planning& planning) {
  if (!gives_a_vector(product)) {
    return std::nullopt;
  }
  if (is_half(product.type)) {
    return "cuBLAS has no gemv or dot for 16-bit elements";
  }
  const Expr matrix = VectorProduct(product).matrix;
  const bool is_scalar = product.shape().size() == 1;
  if (is_formula(matrix) || (is_scalar && is_formula(product.a))) {
    return "a factor is computed as it is used, and never stored";
  }
  if (matrix->type != product.type) {
    return "a factor is converted as it is read";
  }
  return reason_for_own_kernel(is_scalar ? Routine::reduce : Routine::gemv,
                               {product.type, matrix.shape()}, planning);
}

Reason reason_to_fuse_outer(Expr term, const LoopSoFar& loop, const Planning& planning) {
  const Multiplication product(core_of(term), planning);
  if (term.rank() != Rank::matrix || product.is_solve() || product.structured_side() ||
      product.depth() > (loop.triangle ? deepest_product_in_a_triangle : 1)) {
    return std::nullopt;
  }
  return loop.triangle
             ? "only a triangle is computed"
             : reason_for_own_kernel(Routine::ger, {product.type, product.shape()}, planning);
}

bool is_computed_in_float(Expr x, const Planning& planning) {
  return is_solve(x) ||
         (x.is(Operation::matmul) && reason_to_fold(Multiplication(x, planning), planning));
}

std::optional<Expr> product_in_loop(Expr x, LoopSoFar& loop, Grouper& grouper) {
  const Expr core = core_of(x);
  if (!core.is(Operation::matmul) || is_solve(core) ||
      (loop.has_terms && suits_pairs(core, grouper))) {
    return std::nullopt;
  }
  const Multiplication product(core, grouper.planning);
  const Reason outer = reason_to_fuse_outer(core, loop, grouper.planning);
  const Reason fold = outer ? std::nullopt : reason_to_fold_into(loop, product, grouper);
  const std::optional<Coefficient> alpha = term_of(x).alpha();
  // The loop applies the coefficients that the call cannot be given, and dot takes none.
  const bool call_takes_all =
      !outer && !fold && alpha && x->type == core->type && x.rank() != Rank::scalar;
  if (x != core && !call_takes_all) {
    return std::nullopt;
  }
  if (outer) {
    return x.make({Operation::outer_product,
                   x->type,
                   x.rank(),
                   x.shape(),
                   {grouper.as_array(product.a), grouper.as_array(product.b)},
                   Label{Routine::ger, *outer}});
  }
  if (fold) {
    return folded(x, *fold, loop, grouper);
  }
  return grouper.stored_once(x, computed_type(x->type),
                             [&] { return product_call(core, {*alpha}, grouper); });
}

}  // namespace lazuli::detail
