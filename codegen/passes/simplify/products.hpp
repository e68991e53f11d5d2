// Rules that put products and their sums in the form that later passes expect.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

// A[:, :] = A, where A has a structure that the part would hide.
std::optional<Expr> whole_factor(Expr x);

// inv(L*U) = inv(U)*inv(L)
std::optional<Expr> inverse_of_triangles(Expr x);

// A*B + D*E + C = C + A*B + D*E, where C is the destination and would be written too early.
Expr with_products_last(const Graph& graph, const Store& store);

// (2*A)*(B*C) = 2*(A*B*C)
std::optional<Expr> flattened(Expr x, Order order);

}  // namespace lazuli::detail
