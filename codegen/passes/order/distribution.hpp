// (A*B + C)*X = A*B*X + C*X, and (A*B/s)*X = A*B*X/s.
#pragma once

#include <lazuli/codegen/passes/lowering/statement.hpp>

namespace lazuli::detail {

// Each result has multiplied out once, in another place or by another X.
std::vector<Statement> distributions_of(const Statement& statement);

}  // namespace lazuli::detail
