// Whether BLAS can address a place as it lies, and with which arguments.
#pragma once

#include <lazuli/codegen/plan/calls.hpp>

namespace lazuli::detail {

// BLAS has no operation that conjugates without transposing.
std::optional<BlasMatrix> as_blas_input(const Place& place);
std::optional<BlasMatrix> as_blas_output(const Place& place);

// For a single row or column that is not conjugated.
std::optional<BlasVector> as_blas_vector(const Place& place);

}  // namespace lazuli::detail
