// The elementwise functions. codegen/element/functions.cuh has one row for each.
#pragma once

#include <lazuli/lazy/builders.hpp>

namespace lazuli {

// The same-type overloads are more constrained than std::min, std::max and std::clamp, and so win.
#define LAZULI_FUNCTION_OF_1(name)                   \
  template <Expression E>                            \
  [[nodiscard]] auto name(const E& a) {              \
    return detail::apply<detail::Function::name>(a); \
  }

#define LAZULI_FUNCTION_OF_2(name)                      \
  template <class A, class B>                           \
    requires detail::Operands<A, B>                     \
  [[nodiscard]] auto name(const A& a, const B& b) {     \
    return detail::apply<detail::Function::name>(a, b); \
  }                                                     \
  template <Expression E>                               \
  [[nodiscard]] auto name(const E& a, const E& b) {     \
    return detail::apply<detail::Function::name>(a, b); \
  }

#define LAZULI_FUNCTION_OF_3(name)                              \
  template <class A, class B, class C>                          \
    requires detail::Operands<A, B, C>                          \
  [[nodiscard]] auto name(const A& a, const B& b, const C& c) { \
    return detail::apply<detail::Function::name>(a, b, c);      \
  }                                                             \
  template <Expression E>                                       \
  [[nodiscard]] auto name(const E& a, const E& b, const E& c) { \
    return detail::apply<detail::Function::name>(a, b, c);      \
  }

#define LAZULI_PUBLIC_FUNCTION(name, operands, ...) LAZULI_FUNCTION_OF_##operands(name)
LAZULI_NAMED_FUNCTIONS(LAZULI_PUBLIC_FUNCTION)
#undef LAZULI_PUBLIC_FUNCTION
#undef LAZULI_FUNCTION_OF_1
#undef LAZULI_FUNCTION_OF_2
#undef LAZULI_FUNCTION_OF_3

// Rounds to nearest, or towards zero for an Index. Any value but 0 is true.
template <Element T, Expression E>
[[nodiscard]] auto cast(const E& e) {
  static_assert(detail::is_complex_v<T> || std::same_as<T, bool> ||
                    !detail::is_complex_v<typename E::value_type>,
                "lazuli: cast does not drop an imaginary part; take real(e) or abs(e) first");
  return detail::make_node<detail::Tag<detail::Operation::cast>, T, E::rank>(e.extent(),
                                                                             detail::tree_of(e));
}

}  // namespace lazuli
