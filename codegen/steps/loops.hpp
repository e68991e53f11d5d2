// Adds copies and common kinds of loop to a plan.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>

namespace lazuli::detail {

// alpha*term + beta*addend, where a beta of 0 leaves the addend unread.
Value scaled_sum(const Coefficient& alpha, Value term, const Coefficient& beta,
                 const ArrayRef& addend, StageBuilder& builder);

// If it is a loop or a copy.
std::optional<LoopKernel> loop_of(const StepData& step);

// The same, or a loop that does the work of a geam or a gemv.
std::optional<LoopKernel> loop_in_place_of(const StepData& step);

// A loop that would change nothing is left out.
void add_loop(Label label, LoopKernel loop, Steps& plan);

// These convert and conjugate as the two arrays require.
LoopKernel copy_loop(const ArrayRef& from, const ArrayRef& to);
void copy(const ArrayRef& from, const ArrayRef& to, Steps& plan);

void fill(const ArrayRef& array, double value, Steps& plan);
void add_number(double number, const ArrayRef& array, Steps& plan);

// A tight, column-major copy.
ArrayRef copy_to_temporary(const ArrayRef& ref, ElementType type, Steps& plan);

// The array itself, or such a copy if it has another type or is conjugated.
inline ArrayRef as_type(const ArrayRef& ref, ElementType type, Steps& plan) {
  return ref.type == type && !ref.conjugated ? ref : copy_to_temporary(ref, type, plan);
}

// where(counter `comparison` 0, chosen, other)
Value where_counter(const ArrayRef& counter, Function comparison, Value chosen, Value other,
                    LoopBuilder& loop);

// where(i `comparison` j, chosen, other), for (i, j) in the shape before its flip.
Value where_position(Function comparison, Value chosen, Value other, Shape shape, Flip flip,
                     LoopBuilder& loop);

// Ones on the diagonal of that shape.
Value identity_element(Shape shape, ElementType type, LoopBuilder& loop);

// The element of a triangular matrix, given that of its storage.
Value triangle_of(Value stored, Triangular form, Shape shape, Flip flip, LoopBuilder& loop);

// The element of a square matrix, without its imaginary part on the diagonal.
Value with_real_diagonal(Value element, Shape shape, LoopBuilder& loop);

constexpr Function holds(Triangle triangle) {
  return triangle == upper ? Function::less_equal : Function::greater_equal;
}

}  // namespace lazuli::detail
