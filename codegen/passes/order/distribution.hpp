// (A*B + C)*X = A*B*X + C*X, and (A*B/s)*X = A*B*X/s.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// Each result has multiplied out once, in another place or by another X.
std::vector<Expr> distributions_of(Expr root);

}  // namespace lazuli::detail
