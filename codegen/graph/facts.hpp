// Questions about one value of a graph.
#pragma once

#include <lazuli/codegen/graph/node.hpp>

namespace lazuli::detail {

Facts facts_of(Expr x);

inline FactorKind kind_of(Expr x) { return x->facts.kind; }
inline bool is_formula(Expr x) { return x->facts.is_formula; }
inline bool is_zero(Expr x) { return x.is(Operation::constant) && x.get<double>() == 0; }

// Whether the host knows the value of this scalar.
inline bool is_number(Expr x) { return x.is(Operation::number) || x.is(Operation::constant); }
inline bool is_given_zero(Expr x) {
  return x.is(Operation::number) && x.get<GivenNumber>().is_zero;
}
// The exponent, if x is a power that needs no call of `pow`.
std::optional<double> simple_exponent_of(Expr x);
int weight_of(Expr number);
inline bool is_ordinary_number(Expr x) {
  return is_number(x) && x.rank() == Rank::scalar && std::abs(weight_of(x)) <= most_ordinary_weight;
}

// Null unless it is a wrapper.
inline const Wrapper* wrapper_of(Expr x) {
  return x.is(Operation::wrap) ? &x.get<Wrapper>() : nullptr;
}
// Whether it is stored as a band or a sparse matrix.
bool is_band_or_sparse(Expr x);

// Whether it lies in memory, or is a view of something that does.
bool is_array(Expr x);
// Whether a loop has to read its elements, and cannot compute them.
inline bool is_in_memory(Expr x) { return is_array(x) && !is_formula(x); }

// The scalar that it multiplies or divides by. Only a rewrite makes an elementwise product with
// one, for a coefficient that has to stay where it is.
std::optional<Expr> coefficient_of(Expr x);

// The arrays that it adds, negates, scales or divides by a scalar. Anything else has none.
std::span<const Expr> linear_operands(Expr x);

// Whether it is dense, and converts to the type of the product exactly.
bool is_plain_factor(Expr factor, Expr product);

// The `factorise` or `kept_inverse` that an inverse or its root solves with. Else x itself.
Expr factors_behind(Expr x);

// e, if x is pow(e, 2) or e*e.
std::optional<Expr> root_of_square(Expr x);

// m, if x is where(isfinite(m), m, 0). Else x itself.
Expr without_guard(Expr x);

// Whether a is the transpose of b, or its adjoint.
std::optional<Symmetry> symmetry_between(Expr a, Expr b);

// A term is a sign, coefficients and factors. BLAS takes one whole.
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
