// The state of the pass `group`. Each function takes an ordered value, and gives its grouped form.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/routines/blas/accepts.hpp>
#include <lazuli/codegen/routines/blas/products.hpp>
#include <lazuli/codegen/skeletons/loop/accepts.hpp>

#include <map>

namespace lazuli::detail {

class Grouper {
 public:
  Grouper(Graph& of, const Planning& under) : graph(of), planning(under), roots(roots_of(of)) {}

  // The root of a group that writes the target.
  Expr as_root(Expr x, const ArrayRef& target);
  // An array. If it has to be computed, it is kept as that type.
  Expr as_array(Expr x, ElementType type);
  Expr as_array(Expr x) { return as_array(x, x->type); }
  // A whole loop, which may write only one triangle.
  Expr as_loop(Expr x, std::optional<Triangle> triangle = {});
  // A part of a loop, which may read stored values.
  Expr in_loop(Expr x, LoopSoFar& loop);
  // The same, where that loop takes no reduction of it: under a view, or among the terms of one.
  Expr in_other_loop(Expr x);
  // The terms of a reduction.
  Expr as_terms(Expr x);
  // The input of a kernel that computes a formula as it reads it, but takes no reduction.
  Expr as_prologue(Expr x);
  // A wrapper of an array, where x is a wrapper or a formula of bands.
  Expr as_structured(Expr x);
  // An inverse, or anything else that leads to a factorisation.
  Expr as_factors(Expr x);

  // Stores x as that body computes it, unless it is stored already.
  template <class Body>
  Expr stored_once(Expr x, ElementType type, const Body& body) {
    const std::optional<Expr> known = stored_again(x, type);
    return known ? *known : remember(x, type, body());
  }

  // Where as_array would put it, without grouping anything.
  [[nodiscard]] ArrayRef expected_array(Expr x) const;
  [[nodiscard]] std::optional<Expr> find_stored(Expr x, ElementType type) const;

  Graph& graph;
  const Planning& planning;
  std::vector<Expr> roots;  // as they were before this pass
  // These follow from the roots. Few graphs need them, so each is found when it is first asked for.
  mutable std::optional<std::set<Expr>> products_needed_whole;
  mutable std::optional<std::map<Expr, int>> uses;

 private:
  Expr as_routine(Expr x, const ArrayRef& target);
  Expr as_root_loop(Expr x, const ArrayRef& target);
  Expr as_operand(Expr x, LoopSoFar& loop);
  Expr as_reduction(Expr x, LoopSoFar& loop);
  Expr as_scan(Expr x, LoopSoFar& loop);
  Expr as_transform(Expr x);

  std::optional<Expr> stored_again(Expr x, ElementType type);
  Expr remember(Expr x, ElementType type, Expr body);
  Expr counted(Expr result);

  std::map<std::pair<Expr, ElementType>, Expr> stored_;
  std::map<Expr, Expr> grouped_;  // transforms and factorisations, which keep their own results
  std::set<Expr> used_;
};

// A stand-in for the temporary that such a value would get.
ArrayRef new_array(ElementType type, Shape shape);

// A reduction and the work on its results, or a sum that gathers a product in place, goes to an
// array of its own.
bool ends_in_own_kernel(Expr x);

// One call that writes x to the target, if there is one: alpha*A*B + C in any order of its terms,
// a product plus its mirror image, or an activation of a product and a bias.
std::optional<Expr> product_call_for(Expr x, const ArrayRef& target, Grouper& grouper);

// The same for alpha*A*A' + beta*C in one triangle of C.
std::optional<Expr> rank_update_for(const Store& store, const ArrayRef& target, Grouper& grouper);

// Whether the term's product goes to our kernels for the tensor cores. A loop that would otherwise
// follow the vendor's call counts in their favour.
bool suits_tiles(Expr term, const Grouper& grouper, const LoopSoFar* epilogue = nullptr);
// Such a term in a loop.
Expr tiles_in_loop(Expr term, LoopSoFar& loop, Grouper& grouper);

// x in a loop, if it is a product, or a term that one call computes whole.
std::optional<Expr> product_in_loop(Expr x, LoopSoFar& loop, Grouper& grouper);

// Whether x is a product or a table of distances that a loop should compute, and x in such a loop.
bool suits_pairs(Expr x, const Grouper& grouper);
Expr pairs_in_loop(Expr x, Grouper& grouper);

// A reduction in a form that needs no earlier one, if it has such a form and gains by it.
std::optional<Expr> online_form(Expr x, const Store& store, const Grouper& grouper);

// A `factorise` node, with its matrix in the storage that its method needs.
Expr with_matrix_to_factorise(Expr x, Grouper& grouper);

// An inverse, or a product with one. It leaves its result wherever it has worked.
bool is_solve(Expr x);
Expr as_solve(Expr x, Grouper& grouper);

// Whether its routine gives float for 16-bit elements.
bool is_computed_in_float(Expr x, const Planning& planning);

// Why the loop should compute this term's product itself, as a sum of columns times rows.
std::optional<std::string_view> reason_to_fuse_outer(Expr term, const LoopSoFar& loop,
                                                     const Planning& planning);

// Why a loop should sum this product, whatever follows it.
std::optional<std::string_view> reason_to_fold(const Multiplication& product,
                                               const Planning& planning);

// The call for a matmul, with its factors grouped.
Expr product_call(Expr matmul, ProductTerm term, Grouper& grouper);

}  // namespace lazuli::detail
