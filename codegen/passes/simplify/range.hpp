// A product takes the coefficients of its factors outside, as one alpha. But a coefficient may be
// what keeps the product within the range of its type, as in (1e24f*A)*A for a tiny A. These
// rewrites leave no such coefficient where it would be moved.
#pragma once

#include <lazuli/codegen/passes/lowering/statement.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

void keep_in_range(Statement& statement, Order order);

// The coefficient of a node that scales its operand or divides it by a scalar, if that is not known
// to be ordinary.
std::optional<NodeId> risky_coefficient(const Statement& statement, NodeId id);

// The smallest of these factors that can be scaled without losing its structure.
std::optional<std::size_t> smallest_dense(const Statement& statement,
                                          std::span<const NodeId> factors);

// c*(A*B) = (c/t)*(A*(t*B)), and (A*B)/c = (A*(t*B))/(c*t). The power of two t is chosen on the
// device, from c and B, so that the product is in range if the result is. It changes no rounding.
struct Shares {
  NodeId factor;       // t*B
  NodeId coefficient;  // c/t or c*t
};
Shares shared_with(NodeId factor, NodeId scaling, Statement& statement);

}  // namespace lazuli::detail
