// The pass that orders products. Whether to share one, or to multiply a sum out, depends on the
// whole job. So each such rewrite is tried, and judged by the steps that come of it.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/target/costs.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Runs the later passes on an ordered graph.
using Judge = Estimate (*)(const Graph& graph, const Planning& planning);

// Afterwards no product has more than two factors.
Graph order(Graph graph, const Planning& planning, Judge judge);

}  // namespace lazuli::detail
