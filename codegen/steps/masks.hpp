// Diagonals and triangles inside a pass, by comparing each element's row with its column.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>

namespace lazuli::detail {

// where(counter `comparison` 0, chosen, other)
Value where_counter(const ArrayRef& counter, Function comparison, Value chosen, Value other,
                    LoopBuilder& loop);

// where(i `comparison` j, chosen, other), for (i, j) in the shape before its flip.
Value where_position(Function comparison, Value chosen, Value other, Shape shape, Flip flip,
                     LoopBuilder& loop);

// The element of a triangular matrix, given that of its storage.
Value triangle_of(Value stored, Triangular form, Shape shape, Flip flip, LoopBuilder& loop);

// The element of a square matrix, without its imaginary part on the diagonal.
Value with_real_diagonal(Value element, Shape shape, LoopBuilder& loop);

constexpr Function holds(Triangle triangle) {
  return triangle == upper ? Function::less_equal : Function::greater_equal;
}

}  // namespace lazuli::detail
