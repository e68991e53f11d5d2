// The pass of identities that always pay.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

// Afterwards no term vanishes, each product is a flat list of factors with its coefficients
// outside, and whatever solves with a matrix reads its `factorise`.
Graph simplify(Graph graph, Order order);

// The part of that which a value needs again when its products have changed.
Expr with_flat_products(Expr x, Order order);

}  // namespace lazuli::detail
