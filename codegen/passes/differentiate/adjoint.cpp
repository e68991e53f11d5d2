#include <lazuli/codegen/passes/differentiate/adjoint.hpp>

#include <lazuli/codegen/graph/graph.hpp>

namespace lazuli::detail::calculus {
namespace {

// Whether a slope is finite, whatever the arrays hold.
bool is_plain_number(Expr slope) {
  const bool is_reciprocal = slope.is(Function::divide) && is_number(slope[0]) &&
                             slope[1].is(Operation::number) && !slope[1].get<GivenNumber>().is_zero;
  return is_number(slope) || is_reciprocal;
}

// Once a slope multiplies it, a column times a row is best computed element by element.
Expr without_outer_products(Expr g) {
  if (g.is(Operation::product) && g->children.size() == 2 && g[0].rank() == Rank::column &&
      g[1].rank() == Rank::row) {
    return spread_over(g, ReduceTo::per_row, g[0]) * spread_over(g, ReduceTo::per_col, g[1]);
  }
  return linear_operands(g).empty() ? g : map_children(g, without_outer_products);
}

}  // namespace

Adjoint Adjoint::chained(const Operand& slope, Gaps of_a_mask) const {
  if (!slope.value) {
    return {value * slope, usage};
  }
  Symbol own = conj(*slope.value);
  const Symbol g = own.rank() == Rank::scalar ? value : Symbol(without_outer_products(value));
  if (own->type == ElementType::boolean) {
    return Adjoint{where(own, g, 0), usage}.within(own, of_a_mask);
  }
  if (usage && !is_plain_number(own)) {
    // Where g only happens to be 0, a second derivative still needs the slope.
    own = where(usage->is_exact ? usage->mask : usage->mask || isfinite(own), own, 0);
  }
  return {g * own, usage};
}

Adjoint Adjoint::within(Symbol mask, Gaps left) const {
  if (!usage) {
    return {value, Usage{mask, left}};
  }
  return {value, Usage{usage->mask && mask, std::max(usage->gaps, left), usage->is_exact}};
}

Adjoint Adjoint::moved(Expr like, const std::function<Symbol(Symbol)>& map, Gaps left) const {
  const Symbol result = map(filled(value, like));
  if (!usage && left == Gaps::none) {
    return {result};
  }
  constexpr ElementType type = ElementType::float32;
  const Symbol uses = usage ? cast_to(type, usage->mask) : scalar_beside(like, 1, type);
  return {result,
          Usage{map(filled(uses, like)) != 0, std::max(gaps(), left), !usage || usage->is_exact}};
}

Adjoint Adjoint::flipped(Flip flip) const {
  Adjoint other = *this;
  other.value = value.expr().flipped(flip);
  if (other.usage) {
    other.usage->mask = other.usage->mask.expr().flipped(flip);
  }
  return other;
}

Adjoint Adjoint::plus(const Adjoint& other) const {
  if (!usage || !other.usage) {
    return {value + other.value};
  }
  return {value + other.value,
          Usage{usage->mask || other.usage->mask, std::max(gaps(), other.gaps()),
                usage->is_exact && other.usage->is_exact}};
}

}  // namespace lazuli::detail::calculus
