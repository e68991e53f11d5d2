// Rules that leave zeros out.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail {

// 0*A = 0, whatever A holds, and so is a sum of no terms.
std::optional<Expr> without_zero_term(Expr x);

// A Scalar of 0 inside a product of batches drops the whole term too.
Expr with_guarded_batches(Expr x);

// sum(A, per_row) = A*ones for a band or a sparse matrix, and norm(A) is that of what it stores.
std::optional<Expr> over_nonzeros(Expr x);

}  // namespace lazuli::detail
