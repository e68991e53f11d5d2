// What `stream` and `block` both ask about the rows of a matrix, or of each member of a batch.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// Whether each of its elements comes from a line of one child and a line of the other.
inline bool pairs_lines(Expr x) {
  return x.is(Operation::matmul) || x.is(Operation::batch_product) || x.is(Operation::distances);
}

// The column that x repeats, if it does.
std::optional<Expr> repeated_column(Expr x);

struct RowReduction {
  Reducer reducer;
  ElementType working;
  Expr terms;  // flipped so that their rows are reduced

  // A column, or a batch of them.
  [[nodiscard]] Expr node() const;
};

std::optional<RowReduction> as_row_reduction(Expr x);

// A sort of each row. Its result has a column for each.
struct RowSort {
  Sorting sorting;
  ElementType type;
  Expr terms;
  // Set where the terms at the sorted positions are wanted, which are then flipped like this.
  std::optional<Flip> picked = {};

  [[nodiscard]] Expr node() const;
};

std::optional<RowSort> as_row_sort(Expr x);

// If x reduces all of a matrix or of each member, the same from reductions of its lines.
std::optional<Expr> through_lines(Expr x);

// Those that x is elementwise work on.
std::set<Expr> products_in(Expr x);

// The products of which a minimum, a maximum or a sort picks out elements, with their transposes.
// A formula may compare the product with those, so every use of it has to get the same bits. The
// maximum that a softmax subtracts does not count.
std::set<Expr> products_picked_from(const Graph& graph);

// exp(terms - largest), with the largest term of each row. An infinite one may count as 0.
struct ShiftedExponentials {
  Expr terms;
  Expr largest;
  bool is_guarded;
};

std::optional<ShiftedExponentials> as_shifted_exponentials(Expr x);

// b, if x is function(a, each_col(b)).
std::optional<Expr> applied_to_rows(Expr x, Function function);
// The matrix, if x reduces its rows with that reducer.
std::optional<Expr> terms_of(Expr x, Reducer reducer);

// If x is a trimat of a formula, the same as where(i >= j, formula, 0).
std::optional<Expr> triangle_by_positions(Expr x);

}  // namespace lazuli::detail
