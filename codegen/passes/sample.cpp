#include <lazuli/codegen/graph/builders.hpp>
#include <lazuli/codegen/graph/support.hpp>
#include <lazuli/codegen/passes/passes.hpp>

namespace lazuli::detail {
namespace {

// The product of two dense matrices, or a table of distances, as pairs of rows.
std::optional<Expr> as_pairs(Expr x) {
  const bool is_product = x.is(Operation::matmul);
  const auto is_dense = [&](Expr factor) {
    return kind_of(factor) == FactorKind::dense && !factor->facts.support &&
           (is_product || !is_complex(factor->type));
  };
  if ((!is_product && !x.is(Operation::distances)) || x.rank() != Rank::matrix ||
      !std::ranges::all_of(x->children, is_dense)) {
    return std::nullopt;
  }
  return x
      .make({Operation::sampled,
             x->type,
             Rank::matrix,
             x->shape,
             {in_memory(x[0]), in_memory(x[1]).flipped({.transposed = is_product})},
             is_product ? Function::multiply : Function::subtract})
      .flipped(x.flip());
}

// The same formula, where few of its elements are wanted.
Expr with_sampled_products(Expr x) {
  if (const std::optional<Expr> pairs = as_pairs(x)) {
    return *pairs;
  }
  const Wrapper* wrapper = wrapper_of(x);
  const bool is_elementwise =
      x.is(Role::pointwise) || (wrapper != nullptr && wrapper->kind.is_mask());
  return is_elementwise && x.rank() == Rank::matrix ? map_children(x, with_sampled_products) : x;
}

Wrapper wrapper_for(const SparseRows& rows, Triangle triangle = lower) {
  return {{StorageScheme::sparse}, {rows.sparsity.shape, {triangle}}, rows};
}

// The column of a formula's elements at the entries of a pattern.
Expr entries_of(Expr x, const SparseRows& rows) {
  const Expr pattern =
      x.make({Operation::wrap, x->type, Rank::matrix, x.shape(), {}, wrapper_for(rows)});
  return x.make({Operation::entries,
                 computed_type(x->type),
                 Rank::column,
                 {rows.sparsity.nonzeros, 1},
                 {pattern, with_sampled_products(x)}});
}

// The pattern that has all of a formula's nonzeros, if there is one.
std::optional<SparseRows> only_pattern_of(Expr x) {
  const std::optional<Support> support = x.support();
  return support && support->patterns.size() == 1 && !support->band
             ? std::optional(support->patterns.front())
             : std::nullopt;
}

// Whether all of its nonzeros are in one pattern or on the diagonal.
bool has_one_pattern_beside_diagonal(Expr x) {
  const std::optional<Support> support = x.support();
  return support && support->patterns.size() == 1 &&
         support->band.value_or(Bandwidth{}) == Bandwidth{};
}

// The sparse matrix that stores a formula's elements at the entries of a pattern.
Expr with_entries(Expr x, const SparseRows& rows, ElementType type) {
  std::vector<Expr> values;
  if (rows.sparsity.nonzeros > 0) {
    values.push_back(stored_node(entries_of(x, rows), type));
  }
  return x.make(
      {Operation::wrap, type, Rank::matrix, x.shape(), std::move(values), wrapper_for(rows)});
}

// Each entry is used for many columns, so the entries are stored.
Expr times_columns(Expr left, const SparseRows& rows, Expr right, ElementType type) {
  const Expr factor = with_entries(left, rows, is_complex(left->type) ? type : real_type(type));
  return product_of(Operation::matmul, type, {factor, right}, Symmetries{});
}

std::optional<Expr> sparse_formula_times(Expr left, Expr right, Expr product) {
  if (!is_sparse_formula(left) || is_band_or_sparse(left) ||
      kind_of(right) == FactorKind::inverse) {
    return std::nullopt;
  }
  const ElementType type = computed_type(product->type);
  if (right.shape().cols == 1) {
    const Label label{Routine::csrmv, "a factor is computed as it is used, and never stored"};
    return reduction_of({left, in_memory(right).flipped(transposing)},
                        {Reducer::sum, ReduceTo::per_row, label}, type, product.rank(),
                        product.shape());
  }
  const auto [patterns, band] = left.support().value();
  if (band && (band != Bandwidth{} || left.shape().rows != left.shape().cols)) {
    return std::nullopt;
  }
  // Each pattern has the elements that no earlier one has.
  Expr rest = band ? off_diagonal(left) : left;
  Expr total = times_columns(rest, patterns.front(), right, type);
  for (std::size_t k = 1; k < patterns.size(); ++k) {
    const Expr taken = with_entries(constant_like(left, 1), patterns[k - 1], real_type(type));
    rest = applied(Function::where, type, {taken, constant_like(left, 0), rest});
    total = applied(Function::add, type, {total, times_columns(rest, patterns[k], right, type)});
  }
  if (!band) {
    return total;
  }
  const Expr diagonal = spread(stored_node(diagonal_of(with_sampled_products(left)), left->type),
                               per_row, product.rank(), product.shape());
  return applied(Function::add, type,
                 {total, applied(Function::multiply, type, {diagonal, right})});
}

// XA = (A'X')'
std::optional<Expr> sparse_product(Expr x) {
  if (const std::optional<Expr> product = sparse_formula_times(x[0], x[1], x);
      product || is_band_or_sparse(x[0])) {
    return product;
  }
  const Expr transposed = x.flipped(transposing);
  const std::optional<Expr> product =
      sparse_formula_times(x[1].flipped(transposing), x[0].flipped(transposing), transposed);
  return product ? std::optional(product->flipped(transposing)) : std::nullopt;
}

bool is_sparse_triangle(Expr factors) {
  return factors.is(Operation::factorise) &&
         factors.get<Factorisation>().method == Method::triangular &&
         has_one_pattern_beside_diagonal(factors[0]);
}

bool inverts_sparse_triangle(Expr x) {
  return x.is(Operation::inverse) && is_sparse_triangle(x[0]);
}

Expr substitution(Expr inverse, Expr b, ElementType type) {
  const Expr factors = inverse[0].flipped(inverse.flip());
  const Expr matrix = factors[0].flipped(factors.flip());
  const Triangle stored = factors.get<Factorisation>().triangle;
  const SparseRows rows = matrix.support().value().patterns.front();
  const ElementType own = is_complex(matrix->type) ? type : real_type(type);
  std::vector children{b, stored_node(diagonal_of(with_sampled_products(matrix)), own)};
  if (rows.sparsity.nonzeros > 0) {
    children.push_back(stored_node(entries_of(matrix, rows), own));
  }
  return b.make({Operation::substitution, type, b.rank(), b.shape(), std::move(children),
                 wrapper_for(rows, factors.flip().transposed ? opposite(stored) : stored)});
}

std::optional<Expr> sparse_solve(Expr x) {
  if (x.is(Operation::matmul) && inverts_sparse_triangle(x[0])) {
    return substitution(x[0], x[1], x->type);
  }
  if (x.is(Operation::matmul) && inverts_sparse_triangle(x[1])) {
    return substitution(x[1].flipped(transposing), x[0].flipped(transposing), x->type)
        .flipped(transposing);
  }
  if (inverts_sparse_triangle(x)) {
    return substitution(x, identity_like(x), x->type);
  }
  // All that is left is a determinant, which is that of the diagonal.
  return is_sparse_triangle(x) ? std::optional(x.make({x->operation,
                                                       x->type,
                                                       x->rank,
                                                       x->shape,
                                                       {diagonal_of(x[0])},
                                                       Factorisation{Method::diagonal}}))
                               : std::nullopt;
}

// The zeros add nothing to a sum or a norm. So that of a whole matrix needs no rows.
std::optional<Expr> sparse_reduction(Expr x) {
  const std::optional<SparseTerms> terms = sparse_terms_of(x);
  if (!terms) {
    return std::nullopt;
  }
  const auto [reducer, to, label] = x.get<Reduction>();
  const Expr oriented = x[0].flipped(terms->orientation);
  if (const std::optional<SparseRows> rows = only_pattern_of(oriented);
      rows && rows->sparsity.nonzeros > 0 && x->children.size() == 1 && to == ReduceTo::scalar &&
      (reducer == Reducer::sum || reducer == Reducer::norm)) {
    return x.with_children({entries_of(oriented, *rows)});
  }
  return map_children(x, with_sampled_products);
}

std::optional<Expr> sampled_form(Expr x) {
  if (const std::optional<Expr> solved = sparse_solve(x)) {
    return solved;
  }
  std::optional<Expr> other;
  if (x.is(Operation::matmul)) {
    other = sparse_product(x);
  } else if (x.is(Operation::reduce)) {
    other = sparse_reduction(x);
  } else if (x.is(Operation::entries)) {
    other = map_children(x, with_sampled_products);
  }
  return other != x ? other : std::nullopt;
}

}  // namespace

Graph sample(Graph graph) {
  bool has_sparse = false;
  for_each_argument<const SparseOperand*>(
      graph.job, [&](Slot /*slot*/, const SparseOperand* /*sparse*/) { has_sparse = true; });
  for (Store& store : graph.stores) {
    store.value = has_sparse ? rewritten_from_root(store.value, sampled_form) : store.value;
  }
  return graph;
}

}  // namespace lazuli::detail
