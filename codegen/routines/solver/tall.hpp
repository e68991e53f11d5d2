// Plans the decompositions of a tall matrix, all by way of one QR.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>

namespace lazuli::detail {

// The tree alone, with room for its results.
TallQr tall_qr_call(const ArrayRef& a, const std::optional<ArrayRef>& b,
                    const std::optional<ArrayRef>& q, PlanData& plan);

// Q is formed if there is an array for it. The top of Q'*B lies to the right of R.
Factors tall_qr(const ArrayRef& a, const std::optional<ArrayRef>& b,
                const std::optional<ArrayRef>& q, PlanData& plan);

Factors tall_svd(const Factorisation& how, const ArrayRef& a, const ArrayRef& work, PlanData& plan);

// Returns the solution.
ArrayRef tall_least_squares(const ArrayRef& a, const ArrayRef& b, PlanData& plan);

}  // namespace lazuli::detail
