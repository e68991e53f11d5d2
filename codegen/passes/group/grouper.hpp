// The state of the pass `group`. Each function takes an ordered value, and gives its grouped form.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/routines/blas/accepts.hpp>
#include <lazuli/codegen/routines/blas/product.hpp>
#include <lazuli/codegen/skeletons/loop/accepts.hpp>

#include <map>

namespace lazuli::detail {

class Grouper {
 public:
  Grouper(Graph& of, const Planning& under) : graph(of), planning(under) {}

  // The root of a group that writes the target.
  Expr as_root(Expr x, const ArrayRef& target);
  // An array. If it has to be computed, it is kept as that type.
  Expr as_array(Expr x, ElementType type);
  Expr as_array(Expr x) { return as_array(x, x->type); }
  // A part of a loop, which may read stored values.
  Expr in_loop(Expr x, LoopSoFar& loop);
  // The same, where that loop takes no reduction of it: under a view, or among the terms of one.
  Expr in_other_loop(Expr x);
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

 private:
  Expr as_routine(Expr x, const ArrayRef& target);
  Expr as_loop(Expr x, Shape shape, std::optional<Triangle> triangle = {});
  Expr as_operand(Expr x, LoopSoFar& loop);
  Expr as_reduction(Expr x, LoopSoFar& loop);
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

}  // namespace lazuli::detail
