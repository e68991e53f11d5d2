#include <lazuli/codegen/passes/differentiate/symbol.hpp>

namespace lazuli::detail::calculus {
namespace {

// Masks and indices give way to floating-point values, and scalars to arrays.
Expr strongest_of(const std::vector<Operand>& operands) {
  std::vector<Expr> values;
  for (const Operand& operand : operands) {
    if (operand.value) {
      values.push_back(*operand.value);
    }
  }
  return std::ranges::max(values, {}, [](Expr x) {
    const bool is_floating = !is_integer(x->type);
    return std::tuple{is_floating, is_floating && x.rank() != Rank::scalar,
                      size_of(precision_of(x))};
  });
}

std::vector<Expr> values_of(const std::vector<Operand>& operands) {
  const Expr strongest = strongest_of(operands);
  std::vector<Expr> values;
  values.reserve(operands.size());
  for (const auto& [value, literal] : operands) {
    values.push_back(value ? *value : scalar_beside(strongest, literal, precision_of(strongest)));
  }
  return values;
}

bool is_literal(Expr x) { return x.is(Operation::constant) && x.rank() == Rank::scalar; }

Symbol times_literal(double factor, Expr x) {
  if (x.is(Operation::constant)) {
    return constant_like(x, factor * x.get<double>());
  }
  if (x.is(Function::negate)) {
    return times_literal(-factor, x[0]);
  }
  if (x.is(Function::scale) && is_literal(x[0])) {
    return times_literal(factor * x[0].get<double>(), x[1]);
  }
  if (std::abs(factor) == 1) {
    return factor == 1 ? Symbol(x) : elementwise(Function::negate, {x});
  }
  return elementwise(Function::scale, {factor, x});
}

// a*b, if a has a part that is better applied last.
std::optional<Symbol> with_factor_outside(Expr a, Expr b) {
  if (a.is(Function::negate)) {
    return -(a[0] * b);
  }
  if (a.is(Function::scale) && is_ordinary_number(a[0])) {
    return a[0] * (a[1] * b);
  }
  if (a.is(Function::divide) && is_ordinary_number(a[0])) {
    return a[0] * b / a[1];
  }
  return std::nullopt;
}

}  // namespace

Symbol elementwise(Function function, const std::vector<Operand>& operands) {
  const std::vector<Expr> values = values_of(operands);
  if (function == Function::divide && std::ranges::all_of(values, is_literal)) {
    return constant_like(values[0], values[0].get<double>() / values[1].get<double>());
  }
  return applied(function, precision_of(strongest_of(operands)), values);
}

Symbol operator*(const Operand& a, const Operand& b) {
  const std::vector<Expr> factors = values_of({a, b});
  const auto [first, second] = std::ranges::minmax(factors[0], factors[1], {}, [](Expr x) {
    return std::tuple{!is_literal(x), x.rank() != Rank::scalar, !is_number(x)};
  });
  if (is_literal(first)) {
    const bool is_whole = is_integer(second->type) && !is_integer(first->type);
    return times_literal(first.get<double>(), is_whole ? cast_to(first->type, second) : second);
  }
  if (first.is(Operation::number)) {
    return elementwise(Function::scale, {first, second});
  }
  for (const auto& [own, other] : {std::pair{first, second}, std::pair{second, first}}) {
    if (const std::optional<Symbol> product = with_factor_outside(own, other)) {
      return *product;
    }
  }
  // A `scale` by 0 would drop the other factor, and so hide that it has overflowed.
  return elementwise(Function::multiply, {first, second});
}

Symbol operator-(Symbol a) { return times_literal(-1, a); }

}  // namespace lazuli::detail::calculus
