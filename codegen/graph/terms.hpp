// A term is a sign, coefficients and factors. BLAS takes one whole.
#pragma once

#include <lazuli/codegen/graph/facts.hpp>

namespace lazuli::detail {

struct Term {
  std::vector<Expr> factors;
  std::vector<int> depths;    // as Brackets has them
  std::vector<Expr> numbers;  // innermost first
  std::vector<Expr> scalars;  // the same, of those in device memory, whose values are unknown
  bool negated = false;
  // The sign and the numbers as one, unless that could overflow or underflow.
  std::optional<Coefficient> merged;

  // What a vendor's routine can be given as its alpha, if it can apply all the coefficients.
  [[nodiscard]] std::optional<Coefficient> alpha() const {
    return scalars.empty() ? merged : std::nullopt;
  }
  [[nodiscard]] bool is_bare() const { return numbers.empty() && scalars.empty() && !negated; }
};

Term term_of(Expr x);

// Whether it only signs or scales its last child.
inline bool is_scaling(Expr x) { return x.is(Function::scale) || x.is(Function::negate); }

// What is left when the signs and coefficients are peeled off.
Expr core_of(Expr x);

Coefficient as_coefficient(Expr number);

// Whether it is an array whose core is a product that no loop can stand in for.
bool is_product_term(Expr x);

// For alpha*A*B + C in either order, the child that has the product.
std::optional<std::size_t> product_side(Expr x);

}  // namespace lazuli::detail
