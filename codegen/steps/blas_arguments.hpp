// Whether BLAS can address an array as it lies, and with which arguments.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// BLAS has no operation that conjugates without transposing.
std::optional<BlasMatrix> as_blas_input(const ArrayRef& ref);
std::optional<BlasMatrix> as_blas_output(const ArrayRef& ref);

// For a single row or column that is not conjugated.
std::optional<BlasVector> as_blas_vector(const ArrayRef& ref);

// For a matrix that as_blas_input takes.
BlasTriangle as_blas_triangle(const ArrayRef& matrix, Triangular form);

}  // namespace lazuli::detail
