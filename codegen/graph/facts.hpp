// Questions about one value of a graph.
#pragma once

#include <lazuli/codegen/graph/node.hpp>

namespace lazuli::detail {

Facts facts_of(Expr x);

inline FactorKind kind_of(Expr x) { return x->facts.kind; }
inline bool is_formula(Expr x) { return x->facts.is_formula; }
inline bool is_zero(Expr x) { return x.is(Operation::constant) && x.get<double>() == 0; }

// Null unless it is a wrapper.
inline const Wrapper* wrapper_of(Expr x) {
  return x.is(Operation::wrap) ? &x.get<Wrapper>() : nullptr;
}
// Whether it is stored as a band or a sparse matrix.
bool is_band_or_sparse(Expr x);

// Whether it lies in memory, or is a view of something that does.
bool is_array(Expr x);

// The scalar that it multiplies or divides by. Only a rewrite makes an elementwise product with
// one, for a coefficient that has to stay where it is.
std::optional<Expr> coefficient_of(Expr x);

// The arrays that it adds, negates, scales or divides by a scalar. Anything else has none.
std::span<const Expr> linear_operands(Expr x);

// Whether a is the transpose of b, or its adjoint.
std::optional<Symmetry> symmetry_between(Expr a, Expr b);

}  // namespace lazuli::detail
