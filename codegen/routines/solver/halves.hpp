// Cuts large triangular work in halves, so that most of it is products on the tensor cores.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// b = inv(a)*b. It returns false, and adds nothing, unless halves are faster.
bool substitute_by_halves(const ArrayRef& a, Triangular form, const ArrayRef& b, PlanData& plan);

// The call, or steps that leave the same.
void add_cholesky(const Factorise& call, PlanData& plan);

}  // namespace lazuli::detail
