// What a product takes in: its factors, its coefficients, an addend, or the loop that reads it.
#pragma once

#include <lazuli/codegen/passes/group/grouper.hpp>

namespace lazuli::detail {

// One call that writes x to the target, if there is one: alpha*A*B + C in any order of its terms,
// a product plus its mirror image, or an activation of a product and a bias.
std::optional<Expr> product_call_for(Expr x, const ArrayRef& target, Grouper& grouper);

// The same for alpha*A*A' + beta*C in one triangle of C.
std::optional<Expr> rank_update_for(const Store& store, const ArrayRef& target, Grouper& grouper);

// x in a loop, if it is a product, or a term that one call computes whole.
std::optional<Expr> product_in_loop(Expr x, LoopSoFar& loop, Grouper& grouper);

// An inverse, or a product with one. It leaves its result wherever it has worked.
bool is_solve(Expr x);
Expr as_solve(Expr x, Grouper& grouper);

// Whether its routine gives float for 16-bit elements.
bool is_computed_in_float(Expr x, const Planning& planning);

// Why the loop should compute this term's product itself, as a sum of columns times rows.
std::optional<std::string_view> reason_to_fuse_outer(Expr term, const LoopSoFar& loop,
                                                     const Planning& planning);

// Why a loop should sum this product, whatever follows it.
std::optional<std::string_view> reason_to_fold(const Multiplication& product,
                                               const Planning& planning);

// The call for a matmul, with its factors grouped.
Expr product_call(Expr matmul, ProductTerm term, Grouper& grouper);

}  // namespace lazuli::detail
