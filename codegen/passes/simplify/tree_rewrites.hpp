// Rewrites of a statement's tree that depend on run-time facts.
#pragma once

#include <lazuli/codegen/passes/lowering/statement.hpp>

namespace lazuli::detail {

// A[:, :] = A, where A has a structure that the part would hide.
void restore_whole_factors(Statement& statement);

// A*B + D*E + C = C + A*B + D*E, where C is the destination and would be written too early.
void add_products_last(Statement& statement);

// inv(L*U) = inv(U)*inv(L)
void invert_triangular_factors(Statement& statement);

}  // namespace lazuli::detail
