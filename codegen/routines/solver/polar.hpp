// The polar decomposition A = P*H, where P has orthonormal columns and H is Hermitian.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// H, whose eigenvalues are A's singular values. The matrix is finite and not wide, and its largest
// element is about 1.
ArrayRef hermitian_polar_factor(const ArrayRef& a, PlanData& plan);

}  // namespace lazuli::detail
