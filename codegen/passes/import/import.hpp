// The first pass, which makes one graph of a job's trees.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// An assignment to an empty array has no store.
Graph import_job(Job job);

}  // namespace lazuli::detail
