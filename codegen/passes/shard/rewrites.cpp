// Forms that suit one device, and would gather on several.
#include <lazuli/codegen/passes/rows.hpp>
#include <lazuli/codegen/passes/shard/sharder.hpp>

namespace lazuli::detail::sharding {
namespace {

// What a ring can reduce is each row.
std::optional<Expr> by_lines_of_pairs(Expr x, Placements& placements) {
  const bool has_pairs = x.is(Operation::reduce) && x[0].rank() == Rank::matrix &&
                         placements.runs_of(x[0], Dimension::rows) &&
                         placements.runs_of(x[0], Dimension::cols);
  return has_pairs ? through_lines(x) : std::nullopt;
}

bool reads_split_sparse(Expr x, const Placements& placements) {
  return placements.sparse_of(x) != nullptr ||
         (x->facts.reads_sparse && std::ranges::any_of(x->children, [&](Expr child) {
            return reads_split_sparse(child, placements);
          }));
}

// Each sparse matrix has a halo of its own, and the rows of a diagonal one would be dense.
std::optional<Expr> with_sparse_terms_apart(Expr left, Expr right, ElementType type,
                                            const Placements& placements) {
  const Term term = term_of(left);
  const Expr sum = core_of(left);
  if (!sum.is_sum() || !reads_split_sparse(sum, placements) || sum[0].rank() != sum[1].rank()) {
    return std::nullopt;
  }
  const auto times_right = [&](Expr matrix) {
    const Expr product = product_of(Operation::matmul, type, {matrix, right}, Symmetries{});
    if (!is_diagonal(kind_of(matrix)) || matrix.shape().rows != matrix.shape().cols) {
      return product;
    }
    const Term scaled = term_of(matrix);
    const Expr scales =
        spread(diagonal_of(core_of(matrix)), per_row, product.rank(), product.shape());
    return with_coefficients(scaled, applied(Function::multiply, type, {scales, right}));
  };
  return with_coefficients(term, applied(sum.get<Function>(), type,
                                         {times_right(sum[0].flipped(sum.flip())),
                                          times_right(sum[1].flipped(sum.flip()))}));
}

// inv(Q*R) = inv(I*R)*Q', where the kept factors of the first have the checks of the second.
std::optional<Expr> with_q_apart(Expr inverse, Expr b, ElementType type, Placements& placements) {
  if (!inverse.is(Operation::kept_inverse) || inverse.get<Method>() != Method::qr ||
      !inverse[1].shape().empty() || inverse[0].shape().empty() ||
      !placements.runs_of(inverse[0], Dimension::rows)) {
    return std::nullopt;
  }
  GraphNode node = inverse.node();
  node.shape = inverse[2].shape();
  node.children.front() = stored_node(identity_like(inverse[2]), inverse->type);
  const Expr of_r = inverse.make(std::move(node)).flipped(inverse.flip());
  const Expr q_adjoint = inverse[0].flipped({true, true}).flipped(inverse.flip());
  const auto times = [&](Expr left, Expr right) {
    return product_of(Operation::matmul, type, {left, right}, Symmetries{});
  };
  return inverse.flip().transposed ? times(q_adjoint, times(of_r, b))
                                   : times(of_r, times(q_adjoint, b));
}

}  // namespace

std::optional<Expr> easier_to_split(Expr x, Placements& placements) {
  if (!x.is(Operation::matmul)) {
    return by_lines_of_pairs(x, placements);
  }
  for (const Flip orientation : {Flip{}, transposing}) {
    const Expr left = x[orientation.transposed ? 1 : 0].flipped(orientation);
    const Expr right = x[orientation.transposed ? 0 : 1].flipped(orientation);
    std::optional<Expr> other = with_sparse_terms_apart(left, right, x->type, placements);
    other = other ? other : with_q_apart(left, right, x->type, placements);
    if (other) {
      return other->flipped(orientation);
    }
  }
  return std::nullopt;
}

}  // namespace lazuli::detail::sharding
