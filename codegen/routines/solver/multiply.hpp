// The products within a solve or a factorisation, by the faster of cuBLAS and our own kernels. A
// target with a write mask gets `a` times its own adjoint.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Whether our own kernels are the faster for a product with this left factor.
bool has_faster_tiles(const ArrayRef& a, const ArrayRef& target, const Planning& planning);

// target = a*b
void multiply(const ArrayRef& a, const ArrayRef& b, const ArrayRef& target, PlanData& plan);

// target -= a*b
void subtract_product(const ArrayRef& a, const ArrayRef& b, const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
