// Gradients. The planner expands each into a formula, so nothing is recorded at run time.
#pragma once

#include <lazuli/lazy/flatten.hpp>

namespace lazuli {
namespace detail {

// Throws an Error, unless one of a formula's arguments has elements in common with the array.
void check_occurs(const Region& array, std::span<const Argument> arguments);

}  // namespace detail

// The gradient of the real scalar formula f by the array or view x in it. It has the shape of x.
// For complex elements it is df/d(real(x)) + i*df/d(imag(x)).
template <Expression F, Expression X>
[[nodiscard]] auto grad(const F& f, const X& x) {
  using namespace detail;
  constexpr bool is_loss =
      ScalarExpression<F> && FloatingElement<ValueOf<F>> && !is_complex_v<ValueOf<F>>;
  constexpr bool is_variable = Stored<X> && FloatingElement<ValueOf<X>>;
  static_assert(is_loss,
                "lazuli: grad(f, x) needs a real floating-point scalar f, such as sum(e), norm(e) "
                "or real(dot(a, b))");
  static_assert(is_variable || !is_loss,
                "lazuli: grad(f, x) needs an array or a view x of floating-point elements, and not "
                "a formula");
  if constexpr (is_loss && is_variable) {
    auto loss = tree_of(f);
    std::array<Argument, Syntax<Tree<F>>::slots> arguments;
    Argument* next = arguments.data();
    gather(loss, next);
    check_occurs(x.region(), arguments);
    return make_node<Tag<Operation::gradient>, ValueOf<X>, X::rank>(
        joined_extent("grad", x.extent().shape, x.extent(), f.extent()), tree_of(x),
        std::move(loss));
  } else {
    return tree_of(x);  // so that no other error follows
  }
}

// The same value, which a gradient takes as a constant.
template <Expression E>
[[nodiscard]] auto stop_grad(const E& e) {
  return detail::make_node<detail::Tag<detail::Operation::stop_gradient>, typename E::value_type,
                           E::rank>(e.extent(), detail::tree_of(e));
}

}  // namespace lazuli
