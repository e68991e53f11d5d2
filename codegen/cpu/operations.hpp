// One instruction of an element program over a block of elements, as one vectorised loop.
#pragma once

#include <lazuli/codegen/steps/stage.hpp>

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

// The reducers of reducers.cuh, over blocks of terms and arrays of states.
struct BlockReducer {
  Index state_bytes;
  void (*clear)(void* states, Index count);
  // Into one state for each kept line. It takes the accumulator's first and last operands.
  void (*fold)(void* states, const void* first, const void* second, Shape block,
               ReduceTo reduce_to);
  void (*merge)(void* states, const void* more, Index count);
  void (*results)(void* results, const void* states, Index count);
};

// sums += block*x, where the elements of x are `increment` apart.
void add_product(ElementType type, void* sums, const void* block, Shape shape, const void* x,
                 Index increment);

BlockReducer reducer_for(const Accumulator& accumulator);

}  // namespace lazuli::detail::cpu_backend
