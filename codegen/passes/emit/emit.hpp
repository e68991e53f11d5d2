// The pass that turns groups into steps. It follows what `group` and `select` have decided.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

struct Emitted {
  PlanData plan;
  std::vector<std::size_t> ends;  // of each store's steps
};

Emitted emit(const Graph& graph, const Planning& planning);

}  // namespace lazuli::detail
