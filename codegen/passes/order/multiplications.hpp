// Turns each product into multiplications of two factors.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

// Runs of factors that a job has more than once, flipped or not. Keeping one for its later uses
// forces an order on their chains, which may or may not pay.
using Runs = std::set<Expr>;
Runs repeated_runs(const Graph& graph, Order order);

// Afterwards each product is a `matmul`, or elementwise work where a factor is diagonal.
Graph with_multiplications(Graph graph, const Runs& kept, Order order);

}  // namespace lazuli::detail
