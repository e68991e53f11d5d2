// The ways to compute products, among which the pass `order` chooses.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

// Runs of factors, flipped or not. Keeping one that a job has more than once forces an order on
// its chains, which may or may not pay.
using Runs = std::set<Expr>;
// A run that the value repeats is there more than once.
std::multiset<Expr> runs_in(Expr value, Order order);

// Afterwards each product is a `matmul`, or elementwise work where a factor is diagonal.
Graph with_multiplications(Graph graph, const Runs& kept, Order order);

// (A*B + C)*X = A*B*X + C*X, and (A*B/s)*X = A*B*X/s.
// Each result has multiplied out once, in another place or by another X.
std::vector<Expr> distributions_of(Expr root);

// a*b in that precision. It is a `matmul` unless one factor only scales the other.
Expr multiplied(Expr a, Expr b, ElementType precision, const Symmetries& symmetries, Graph& graph);

}  // namespace lazuli::detail
