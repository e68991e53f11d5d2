// The arithmetic of the language. Nothing here computes: each operator returns a tree.
#pragma once

#include <lazuli/lazy/builders.hpp>

namespace lazuli {

template <Expression E>
[[nodiscard]] auto operator-(const E& e) {
  return detail::apply<detail::Function::negate>(detail::tree_of(e));
}

template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator+(const L& a, const R& b) {
  return detail::apply<detail::Function::add>(detail::tree_beside(a, b), detail::tree_beside(b, a));
}

template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator-(const L& a, const R& b) {
  return detail::apply<detail::Function::subtract>(detail::tree_beside(a, b),
                                                   detail::tree_beside(b, a));
}

// The matrix product, or scaling if one side is a scalar.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator*(const L& a, const R& b) {
  return detail::multiply(detail::tree_beside(a, b), detail::tree_beside(b, a));
}

// The elementwise product.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator%(const L& a, const R& b) {
  return detail::apply<detail::Function::multiply>(detail::tree_beside(a, b),
                                                   detail::tree_beside(b, a));
}

// The elementwise quotient.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator/(const L& a, const R& b) {
  return detail::apply<detail::Function::divide>(detail::tree_beside(a, b),
                                                 detail::tree_beside(b, a));
}

template <Expression E>
[[nodiscard]] auto conj(const E& e) {
  return detail::conjugate(e);
}

}  // namespace lazuli
