// The functions that the body of a LAZULI_FUNCTION may call. They are members of its base class,
// which hides any other function of the same name.
#pragma once
#include <lazuli/codegen/element/functions.cuh>

namespace lazuli::detail::device {

// As in <cmath>, integers alone are taken as double.
template <class T>
LAZULI_SHARED auto floating(T) -> double;
LAZULI_SHARED auto floating(float) -> float;
template <class R>
LAZULI_SHARED auto floating(Complex<R>) -> Complex<R>;

template <class... Operands>
using Promoted = decltype(floating((Operands{} + ...)));

struct BuiltIns {
#define LAZULI_BUILT_IN(name, ...)                                       \
  template <class... Operands>                                           \
  LAZULI_SHARED static auto name(Operands... operands) {                 \
    return op_##name(Convert<Promoted<Operands...>>::from(operands)...); \
  }
  LAZULI_NAMED_FUNCTIONS(LAZULI_BUILT_IN)
  LAZULI_BUILT_IN(conj, )
#undef LAZULI_BUILT_IN
};

}  // namespace lazuli::detail::device
