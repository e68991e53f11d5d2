// The QR of some rows of a matrix, in the forms in which those of all the rows can be put together.
// Both work on a copy where they have to, and give NaN if the matrix is not finite.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>

namespace lazuli::detail {

// The target gets the thin Q above R.
void plan_thin_qr(const ArrayRef& a, const ArrayRef& target, PlanData& plan);

// The target gets R beside Q'*B.
void plan_reflected(const ArrayRef& a, const std::optional<ArrayRef>& b, const ArrayRef& target,
                    PlanData& plan);

// target = the thin Q of these factors
void form_q(const Factors& qr, const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
