#include <lazuli/codegen/passes/rows.hpp>

#include <lazuli/codegen/graph/builders.hpp>

namespace lazuli::detail {
namespace {

constexpr ElementType position_type = ElementType::index;

// A scalar, or a column with one for each member.
Expr whole_reduction(Reducer reducer, Expr terms) {
  return reduction_of({terms}, {reducer, ReduceTo::scalar}, terms->type,
                      terms.rank() == Rank::batch ? Rank::column : Rank::scalar,
                      {terms.shape().count, 1});
}

// Positions count column by column. So the first column that has the extreme has its position.
Expr position_through_columns(Reducer reducer, ElementType working, Expr matrix) {
  const Reducer extreme = reducer == Reducer::argmin ? Reducer::min : Reducer::max;
  const Expr columns = matrix.flipped(transposing);
  const Expr col = whole_reduction(reducer, RowReduction{extreme, working, columns}.node());
  const Expr rows = RowReduction{reducer, working, columns}.node();
  std::vector compared{positions_beside(matrix, matrix.shape().cols), col};
  if (matrix.rank() == Rank::batch) {
    compared = {
        spread(compared[0], per_row, Rank::matrix, {matrix.shape().cols, 1}),
        col.make({Operation::each_member, position_type, Rank::batch, rows.shape(), {col}})};
  }
  const Expr is_it = applied(Function::equal, position_type, compared);
  const Expr row = whole_reduction(
      Reducer::max,
      applied(Function::where, position_type, {is_it, rows, scalar_beside(col, 0, position_type)}));
  const Expr height = scalar_beside(col, static_cast<double>(matrix.shape().rows), position_type);
  return applied(Function::add, position_type,
                 {row, applied(Function::multiply, position_type, {col, height})});
}

// The rows of a matrix, or those of all the members, as the columns of one matrix.
Expr rows_as_columns(Expr terms) {
  const auto [rows, cols, count] = terms.shape();
  const Expr transposed = terms.flipped(transposing);
  return terms.rank() == Rank::batch ? terms.make({Operation::joined_members,
                                                   terms->type,
                                                   Rank::matrix,
                                                   {cols, rows * count},
                                                   {transposed}})
                                     : transposed;
}

}  // namespace

std::optional<Expr> repeated_column(Expr x) {
  if (!x.is(x.flip().transposed ? Operation::each_row : Operation::each_col) ||
      x.rank() < Rank::matrix) {
    return std::nullopt;
  }
  return x[0].flipped({.transposed = x[0].rank() == Rank::row || x[0].shape().cols > 1});
}

Expr RowReduction::node() const {
  const auto [rows, cols, count] = terms.shape();
  if (terms.rank() != Rank::batch) {
    return reduction_of({terms}, {reducer, ReduceTo::per_row}, working, Rank::column, {rows, 1});
  }
  const Expr results = reduction_of({rows_as_columns(terms)}, {reducer, ReduceTo::per_col}, working,
                                    Rank::column, {rows * count, 1});
  return terms.make(
      {Operation::as_members, results->type, Rank::batch, {rows, 1, count}, {results}});
}

std::optional<RowReduction> as_row_reduction(Expr x) {
  const bool is_of_members = x.is(Operation::as_members) && x.shape().cols == 1;
  const Expr reduction = is_of_members ? x[0] : x;
  if (!reduction.is(Operation::reduce) || reduction.rank() != Rank::column ||
      reduction->children.size() > 1 || reduction[0].rank() != Rank::matrix ||
      is_of_members != reduction[0].is(Operation::joined_members)) {
    return std::nullopt;
  }
  const auto [reducer, to, label] = reduction.get<Reduction>();
  const Expr terms = is_of_members ? reduction[0][0] : reduction[0];
  return RowReduction{reducer, reduction->working,
                      terms.flipped({.transposed = to == ReduceTo::per_col})};
}

Expr RowSort::node() const {
  const Shape shape{sorting.shape.rows, terms.shape().rows, terms.shape().count};
  Sorting of_all = sorting;
  of_all.shape = {shape.rows, shape.cols * shape.count};
  Expr sorted = terms.make(
      {Operation::sort, type, Rank::matrix, of_all.shape, {rows_as_columns(terms)}, of_all});
  if (terms.rank() == Rank::batch) {
    sorted = terms.make({Operation::as_members, type, Rank::batch, shape, {sorted}});
  }
  if (!picked) {
    return sorted;
  }
  const Expr indices = sorted.flipped(*picked);
  const Picking picking{indices.shape(), picked->transposed ? Dimension::cols : Dimension::rows,
                        Indices::trusted};
  return terms
      .make({Operation::pick,
             terms->type,
             terms.rank(),
             picking.shape,
             {terms.flipped(transposing * *picked), indices},
             picking})
      .flipped(*picked);
}

// By now every sort goes down columns.
std::optional<RowSort> as_row_sort(Expr x) {
  if (x.is(Operation::pick) && x->children.size() == 2 && !x[1].is(Operation::pick)) {
    std::optional<RowSort> sort = as_row_sort(x[1].unflipped());
    if (sort) {
      sort->picked = x[1].flip();
    }
    return sort && sort->node().flipped(x[1].flip()) == x ? sort : std::nullopt;
  }
  const bool is_of_members = x.is(Operation::as_members);
  const Expr sort = is_of_members ? x[0] : x;
  if (!sort.is(Operation::sort) || sort.rank() != Rank::matrix ||
      is_of_members != sort[0].is(Operation::joined_members)) {
    return std::nullopt;
  }
  return RowSort{sort.get<Sorting>(), sort->type,
                 (is_of_members ? sort[0][0] : sort[0]).flipped(transposing)};
}

// The longer side gives the rows, because only the other is read again and again. A product of
// results could overflow where that of the terms does not.
std::optional<Expr> through_lines(Expr x) {
  if (!x.is(Operation::reduce) || x->children.size() > 1 || x[0].rank() < Rank::matrix) {
    return std::nullopt;
  }
  const auto [reducer, to, label] = x.get<Reduction>();
  if (to != ReduceTo::scalar || reducer == Reducer::prod) {
    return std::nullopt;
  }
  if (finds_position(reducer)) {
    return position_through_columns(reducer, x->working, x[0]);
  }
  const Flip flip{.transposed = x[0].shape().rows < x[0].shape().cols};
  return x.with_children({RowReduction{reducer, x->working, x[0].flipped(flip)}.node()});
}

std::optional<Expr> applied_to_rows(Expr x, Function function) {
  return x.is(function) ? repeated_column(x[1]) : std::nullopt;
}

std::optional<Expr> terms_of(Expr x, Reducer reducer) {
  const std::optional<RowReduction> reduction = as_row_reduction(x.unflipped());
  return reduction && reduction->reducer == reducer ? std::optional(reduction->terms)
                                                    : std::nullopt;
}

std::optional<ShiftedExponentials> as_shifted_exponentials(Expr x) {
  const auto offset =
      x.is(Function::exp) ? applied_to_rows(x[0], Function::subtract) : std::nullopt;
  if (!offset || terms_of(without_guard(*offset), Reducer::max) != x[0][0] ||
      is_integer(x[0][0]->type)) {
    return std::nullopt;
  }
  return ShiftedExponentials{x[0][0], without_guard(*offset), without_guard(*offset) != *offset};
}

std::set<Expr> products_in(Expr x) {
  std::set<Expr> products;
  std::set<Expr> seen;
  for (std::vector pending{x}; !pending.empty();) {
    const Expr next = pending.back();
    pending.pop_back();
    if (pairs_lines(next)) {
      products.insert(next);
    } else if (seen.insert(next).second &&
               (next.is(Role::pointwise) || next.is(Operation::stored) ||
                next.is(Operation::wrap) || next.is(Operation::joined_members))) {
      for (const Expr child : next->children) {
        pending.push_back(child.flipped(next.flip()));
      }
    }
  }
  return products;
}

std::set<Expr> products_picked_from(const Graph& graph) {
  const std::vector<Expr> nodes = nodes_of(graph);
  std::set<Expr> offsets;
  for (const Expr x : nodes) {
    for (const Flip flip : {Flip{}, transposing}) {
      if (const auto shifted =
              x.is(Function::exp) ? as_shifted_exponentials(x.flipped(flip)) : std::nullopt) {
        const Expr largest = shifted->largest.unflipped();
        offsets.insert(largest.is(Operation::as_members) ? largest[0] : largest);
      }
    }
  }
  std::set<Expr> picked;
  for (const Expr x : nodes) {
    const auto is = [&](Reducer reducer) {
      return x.is(Operation::reduce) && x.get<Reduction>().reducer == reducer;
    };
    if (x.is(Operation::sort) || is(Reducer::min) || (is(Reducer::max) && !offsets.contains(x))) {
      for (const Expr product : products_in(x[0])) {
        picked.insert({product, product.flipped(transposing)});
      }
    }
  }
  return picked;
}

std::optional<Expr> triangle_by_positions(Expr x) {
  const Wrapper* wrapper = wrapper_of(x);
  if (wrapper == nullptr || !wrapper->kind.is_mask()) {
    return std::nullopt;
  }
  const Shape shape = x.shape();
  const auto compared = [&](Function comparison) {
    return applied(comparison, position_type,
                   {spread(positions_beside(x, shape.rows), per_row, Rank::matrix, shape),
                    spread(positions_beside(x, shape.cols), per_col, Rank::matrix, shape)});
  };
  const auto chosen = [&](Function comparison, Expr element, double other) {
    return applied(Function::where, x->type,
                   {compared(comparison), element, scalar_beside(x, other, x->type)});
  };
  const Expr stored = x[0].flipped(x.flip());
  return chosen(
      x.triangle() == lower ? Function::greater_equal : Function::less_equal,
      wrapper->form.half.diag == Diag::unit ? chosen(Function::not_equal, stored, 1) : stored, 0);
}

}  // namespace lazuli::detail
