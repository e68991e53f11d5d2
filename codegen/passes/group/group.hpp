// The pass that decides what is stored. It starts from each store, and takes producers in for as
// long as a skeleton or a vendor's call accepts them. Where none does, it puts a `stored` node.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

Graph group(Graph graph, const Planning& planning);

}  // namespace lazuli::detail
