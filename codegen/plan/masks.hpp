// Diagonals and triangles inside a pass, by comparing each element's row with its column.
#pragma once

#include <lazuli/codegen/plan/open_pass.hpp>

namespace lazuli::detail {

// where(counter `comparison` 0, chosen, other)
Value where_counter(const Place& counter, Function comparison, Value chosen, Value other,
                    OpenPass& pass);

// where(i `comparison` j, chosen, other), for (i, j) in the shape before its flip.
Value where_position(Function comparison, Value chosen, Value other, Shape shape, Flip flip,
                     OpenPass& pass);

// The element of a triangular matrix, given that of its storage.
Value triangle_of(Value stored, Triangular form, Shape shape, Flip flip, OpenPass& pass);

// The element of a square matrix, without its imaginary part on the diagonal.
Value with_real_diagonal(Value element, Shape shape, OpenPass& pass);

constexpr Function holds(Triangle triangle) {
  return triangle == upper ? Function::less_equal : Function::greater_equal;
}

}  // namespace lazuli::detail
