// Arithmetic on the values of a graph, so that a derivative reads as it does on paper. It all works
// element by element.
#pragma once

#include <lazuli/codegen/graph/builders.hpp>

// NOLINTBEGIN(google-explicit-constructor): values and literals mix freely in a formula
namespace lazuli::detail::calculus {

// Unlike those of an Expr, its comparisons give masks.
class Symbol {
 public:
  Symbol(Expr x) : x_(x) {}
  operator Expr() const { return x_; }

  const GraphNode* operator->() const { return &x_.node(); }
  [[nodiscard]] Expr expr() const { return x_; }
  [[nodiscard]] Shape shape() const { return x_.shape(); }
  [[nodiscard]] Rank rank() const { return x_.rank(); }
  [[nodiscard]] Symbol t() const { return x_.flipped(transposing); }
  [[nodiscard]] Symbol h() const { return x_.flipped(adjoining); }

 private:
  Expr x_;
};

// A value or a literal. At least one operand of each function has to be a value.
struct Operand {
  Operand(Expr x) : value(x) {}
  Operand(Symbol x) : value(x.expr()) {}
  Operand(double number) : literal(number) {}
  Operand(int number) : literal(number) {}
  Operand(Index number) : literal(static_cast<double>(number)) {}
  Operand(bool identity) = delete;

  std::optional<Expr> value;
  double literal = 0;
};
// NOLINTEND(google-explicit-constructor)

// It computes in the precision of its arrays, or else in that of its scalars.
Symbol elementwise(Function function, const std::vector<Operand>& operands);

#define LAZULI_SYMBOLIC(name, ...)                     \
  template <std::convertible_to<Operand>... Given>     \
  Symbol name(const Given&... operands) {              \
    return elementwise(Function::name, {operands...}); \
  }
LAZULI_NAMED_FUNCTIONS(LAZULI_SYMBOLIC)
LAZULI_SYMBOLIC(from_parts, )
LAZULI_SYMBOLIC(polygamma, )
LAZULI_SYMBOLIC(quotient, )
#undef LAZULI_SYMBOLIC

#define LAZULI_SYMBOLIC(symbol, function)                             \
  inline Symbol operator symbol(const Operand& a, const Operand& b) { \
    return elementwise(Function::function, {a, b});                   \
  }
LAZULI_SYMBOLIC(+, add)
LAZULI_SYMBOLIC(-, subtract)
LAZULI_SYMBOLIC(/, divide)
LAZULI_SYMBOLIC(==, equal)
LAZULI_SYMBOLIC(!=, not_equal)
LAZULI_SYMBOLIC(<, less)
LAZULI_SYMBOLIC(<=, less_equal)
LAZULI_SYMBOLIC(>, greater)
LAZULI_SYMBOLIC(>=, greater_equal)
LAZULI_SYMBOLIC(&&, logical_and)
LAZULI_SYMBOLIC(||, logical_or)
#undef LAZULI_SYMBOLIC

// These two fold constants, and bring numbers to the outside, where a product can take them.
Symbol operator*(const Operand& a, const Operand& b);
Symbol operator-(Symbol a);

inline Symbol conj(Symbol a) { return a.expr().flipped({.conjugated = true}); }

// a/length, which is 0 where both are.
inline Symbol share_of(Symbol a, Symbol length) { return a / where(length == 0, 1, length); }

// The type in which arithmetic on it is done, without the imaginary part.
inline ElementType precision_of(Expr x) { return real_type(computed_type(x->type)); }

}  // namespace lazuli::detail::calculus
