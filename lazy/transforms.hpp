#pragma once

#include <lazuli/lazy/node.hpp>

namespace lazuli {
namespace detail {

template <Operation Op, Expression E>
auto make_transform(const E& x) {
  static_assert(VectorExpression<E>, "lazuli: dft and idft take a vector, such as A.col(j)");
  return make_node<Tag<Op>, TypeOf<complex_type(element_type_of<ValueOf<E>>)>, E::rank>(x.extent(),
                                                                                        tree_of(x));
}

}  // namespace detail

// X[k] = sum of x[j]*exp(-2πijk/n), unscaled. A real x gives the full spectrum too.
template <Expression E>
[[nodiscard]] auto dft(const E& x) {
  return detail::make_transform<detail::Operation::dft>(x);
}

// The inverse of dft, so it scales by 1/n.
template <Expression E>
[[nodiscard]] auto idft(const E& x) {
  return detail::make_transform<detail::Operation::idft>(x);
}

}  // namespace lazuli
