// One instruction of an element program over a block of elements, as one vectorised loop.
#pragma once

#include <lazuli/codegen/steps/program.hpp>

namespace lazuli::detail::cpu_backend {

// For an instruction of `program` that converts, applies or calls.
BlockOperation operation_for(const Instruction& instruction, const Program& program);

// Eigen's, for the functions that a compiler cannot vectorise. Null for the others.
BlockOperation eigen_operation(Function function, ElementType type);
// To or from float.
BlockOperation half_conversion(ElementType to, ElementType from);

template <Function F>
inline constexpr auto form_of = nullptr;
#define LAZULI_FORM_OF(name, ...)                 \
  template <>                                     \
  inline constexpr auto form_of<Function::name> = \
      [](auto... operands) { return device::op_##name(operands...); };
LAZULI_ELEMENT_FUNCTIONS(LAZULI_FORM_OF)
#undef LAZULI_FORM_OF

}  // namespace lazuli::detail::cpu_backend
