// The rules of the pass `simplify`. Each gives another form of a value, or nothing.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/core/settings.hpp>

#include <map>

namespace lazuli::detail {

// 0*A = 0, whatever A holds, and so is a sum of no terms.
std::optional<Expr> without_zero_term(Expr x);

// A Scalar of 0 inside a product of batches drops the whole term too.
Expr with_guarded_batches(Expr root);

// sum(A, per_row) = A*ones for a band, and norm(A) is that of what it stores.
std::optional<Expr> over_nonzeros(Expr x);

// symmat(S, lower) = L + (L - diag(L))', where L = trimat(S, lower). Both terms are sparse if S is.
std::optional<Expr> mirrored_sparse(Expr x);

// Gives a user's indices one more child, which tells of one that is out of range.
std::optional<Expr> with_index_check(Expr x);

// Gives arithmetic on Index elements a check, unless their sizes show that it cannot overflow.
class Overflows {
 public:
  // It goes from the leaves.
  std::optional<Expr> guard(Expr x);

 private:
  std::optional<Expr> guard_elementwise(Expr x, bool is_at_risk);
  // It adds to `faults` what the checks that it takes out were looking at.
  Expr without_checks(Expr x, std::optional<Expr>& faults) const;
  // No element's size has more bits than this.
  int bits_of(Expr x);
  int bits_before_wrapping(Expr x);

  std::map<Expr, int> bits_;
  std::map<Expr, Expr> faults_;  // which elements of each guarded formula have overflowed
};

// A search reads its sorted elements many times. A scatter that reads what it writes would else go
// through a copy of its whole destination.
std::optional<Expr> with_stored_operands(Expr x, const Graph& graph, const Store& store);

// kron(A, B)*x = vec(B*X*A'). Any other Kronecker product is computed element by element.
std::optional<Expr> kron_times_vector(Expr x);
std::optional<Expr> kron_by_elements(Expr x);

// A convolution of matrices with few taps is a formula.
std::optional<Expr> as_stencil(Expr x);

// Leaves no work along the lines of a batch, and no sort along rows.
std::optional<Expr> down_columns(Expr x);

// A[:, :] = A, where A has a structure that the part would hide.
std::optional<Expr> whole_factor(Expr x);

// inv(L*U) = inv(U)*inv(L)
std::optional<Expr> inverse_of_triangles(Expr x);

// A*B + D*E + C = C + A*B + D*E, where C is the destination and would be written too early.
Expr with_products_last(const Graph& graph, const Store& store);

// (2*A)*(B*C) = 2*(A*B*C)
std::optional<Expr> flattened(Expr x, Order order);

// A product takes the coefficients of its factors outside, as one alpha. But a coefficient may be
// what keeps the product within the range of its type, as in (1e24f*A)*A for a tiny A.
// This rule leaves no such coefficient where it would be moved. It settles one at a time.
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

// Z'*Z and Z'*spd(A)*Z are semidefinite. So are sums and positive multiples of such matrices, and
// the arrays that earlier statements have stored them in. One that has an inverse is definite.
class Definiteness {
 public:
  explicit Definiteness(const Graph& graph) : graph_(graph) {}

  [[nodiscard]] bool is_semidefinite(Expr x) const;
  // For each store in turn, once it is simplified.
  void note(const Store& store);

 private:
  const Graph& graph_;
  std::set<std::size_t> assignments_;
};

// Rules that give inverses, determinants and decompositions their factors. A matrix is factorised
// once, however often and however flipped it is used.
class Factorisations {
 public:
  Factorisations(Graph& graph, const Definiteness& definiteness)
      : graph_(graph), definiteness_(definiteness) {}

  // For an inverse, or a piece of a decomposition.
  std::optional<Expr> for_solve(Expr x);
  // It comes second, because it takes the factors of a solve if there are any.
  std::optional<Expr> for_determinant(Expr x);

 private:
  [[nodiscard]] Method method_for(Expr matrix) const;
  [[nodiscard]] std::optional<Expr> known(Expr matrix, Method method) const;
  Expr factors_of(Expr matrix, Method method);
  Expr inverse_of(Expr x);

  Graph& graph_;
  const Definiteness& definiteness_;
  std::map<std::pair<Expr, Method>, Expr> known_;
  std::size_t kept_ = 0;
};

}  // namespace lazuli::detail
