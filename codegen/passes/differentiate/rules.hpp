// Reverse mode. The rule of an operation turns the adjoint of its result into those of its
// operands.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/passes/differentiate/adjoint.hpp>

namespace lazuli::detail::calculus {

// The array that a gradient is taken by.
class Variable {
 public:
  Variable(Expr x, const Aliases& aliases) : x_(x), aliases_(aliases) {}

  // Whether the value changes smoothly with it.
  bool moves(Expr value);
  // What the adjoint of an operand that overlaps it adds to its gradient.
  [[nodiscard]] Symbol share_of(Expr operand, Symbol adjoint) const;

 private:
  [[nodiscard]] const Region& region_of(Expr operand) const {
    return *aliases_[operand.get<Load>().region].region;
  }

  Expr x_;
  const Aliases& aliases_;
  std::map<Expr, bool> moves_;
};

// What a rule sees of the sweep.
class Backward {
 public:
  Backward(Expr node, const Adjoint& given, Variable& variable, std::map<Expr, Adjoint>& pending)
      : result(node), adjoint(given), variable_(variable), pending_(pending) {}

  // In the result's own rank.
  [[nodiscard]] Symbol whole_adjoint() const { return filled(adjoint.value, result); }
  [[nodiscard]] bool varies(Expr operand) const { return variable_.moves(operand); }

  // Each adds to the adjoint of any value under the result, or of another formula for the result.
  void pass(Expr operand, const Adjoint& share);
  // All that is known of the gaps of this one is that it is 0 there.
  void pass(Expr operand, Symbol share);
  void pass_moved(Expr operand, const std::function<Symbol(Symbol)>& map, Gaps left = Gaps::none) {
    pass(operand, adjoint.moved(result, map, left));
  }

  // Where `where` has not chosen some results of a product, a factor may be NaN there. So that
  // counts as 0, and it is the chosen results which say whether it should not have.
  [[nodiscard]] bool has_unchosen() const { return adjoint.gaps() == Gaps::unchosen; }
  [[nodiscard]] Symbol guarded_factor(Expr x) const;
  [[nodiscard]] Symbol guarded_adjoint() const;

  Expr result;
  Adjoint adjoint;

 private:
  Variable& variable_;
  std::map<Expr, Adjoint>& pending_;
};

// There is one for each Derivative in the table of operations.
#define LAZULI_RULE(name) void through_##name(Backward& back);
LAZULI_DERIVATIVES(LAZULI_RULE)
#undef LAZULI_RULE

}  // namespace lazuli::detail::calculus
