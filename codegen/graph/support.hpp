// Which elements of a formula of sparse matrices have to be visited. A zero that is not stored
// stays zero when it is multiplied or divided by anything, as in a product.
#pragma once

#include <lazuli/codegen/graph/node.hpp>

namespace lazuli::detail {

// These two give the facts of those names.
std::optional<Support> support_of(Expr x);
bool reads_sparse(Expr x);

// Whether it is zero outside the patterns of some sparse matrices, and perhaps a band.
inline bool is_sparse_formula(Expr x) {
  return x->facts.support && !x->facts.support->patterns.empty();
}

// The terms that a reduction visits, a row at a time.
struct SparseTerms {
  Support support;  // of the terms, flipped by `orientation`
  Flip orientation;

  bool operator==(const SparseTerms&) const = default;
};

// It has none unless all the other terms of each line are equal.
std::optional<SparseTerms> sparse_terms_of(Expr reduction);

// What a formula is at the terms that are not visited.
Expr background_of(Expr terms);

}  // namespace lazuli::detail
