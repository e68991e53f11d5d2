// The arithmetic of the language. Nothing here computes: each operator returns a tree.
#pragma once

#include <lazuli/lazy/builders.hpp>

namespace lazuli {

template <Expression E>
[[nodiscard]] auto operator+(E&& e) {
  return detail::tree_of(std::forward<E>(e));
}

template <Expression E>
[[nodiscard]] auto operator-(E&& e) {
  return detail::apply<detail::Function::negate>(detail::tree_of(std::forward<E>(e)));
}

template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator+(L&& a, R&& b) {
  return detail::combine<detail::Function::add>(std::forward<L>(a), std::forward<R>(b));
}

template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator-(L&& a, R&& b) {
  return detail::combine<detail::Function::subtract>(std::forward<L>(a), std::forward<R>(b));
}

// The matrix product, or scaling if one side is a scalar.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator*(L&& a, R&& b) {
  return detail::combine<detail::Function::scale>(std::forward<L>(a), std::forward<R>(b));
}

// The elementwise product.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator%(L&& a, R&& b) {
  return detail::combine<detail::Function::multiply>(std::forward<L>(a), std::forward<R>(b));
}

// The elementwise quotient.
template <class L, class R>
  requires detail::Operands<L, R>
[[nodiscard]] auto operator/(L&& a, R&& b) {
  return detail::combine<detail::Function::divide>(std::forward<L>(a), std::forward<R>(b));
}

template <Expression E>
[[nodiscard]] auto conj(const E& e) {
  return detail::conjugate(e);
}

}  // namespace lazuli
