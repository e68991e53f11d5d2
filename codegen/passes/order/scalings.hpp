// Diagonal factors, which are never stored.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// a*b in that precision. It is a `matmul` unless one factor only scales the other.
Expr multiplied(Expr a, Expr b, ElementType precision, const Symmetries& symmetries, Graph& graph);

}  // namespace lazuli::detail
