// A product takes the coefficients of its factors outside, as one alpha. But a coefficient may be
// what keeps the product within the range of its type, as in (1e24f*A)*A for a tiny A.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

namespace lazuli::detail {

// A rule that leaves no such coefficient where it would be moved. It settles one at a time.
std::optional<Expr> kept_in_range(Expr x, Order order);

// The coefficient of a value that scales its operand or divides it by a scalar, if that is not
// known to be ordinary.
std::optional<Expr> risky_coefficient(Expr x);

// The smallest of these factors that can be scaled without losing its structure.
std::optional<std::size_t> smallest_dense(std::span<const Expr> factors);

// c*(A*B) = (c/t)*(A*(t*B)), and (A*B)/c = (A*(t*B))/(c*t). The power of two t is chosen on the
// device, from c and B, so that the product is in range if the result is. It changes no rounding.
struct Shares {
  Expr factor;       // t*B
  Expr coefficient;  // c/t or c*t
};
Shares shared_with(Expr factor, Expr scaling);

}  // namespace lazuli::detail
