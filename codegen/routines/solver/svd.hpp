// The SVD of one matrix on a GPU, by the fastest method for its size and type.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>

namespace lazuli::detail {

// A = u*diagmat(values)*v.h()
struct SvdFactors {
  ArrayRef u;
  ArrayRef values;
  ArrayRef v;
};

// A = Q*R = (Q*U)*s*V.h(), so the SVD of a tall matrix comes from that of its R.
struct ReducedByQr {
  ReducedByQr(const ArrayRef& a, PlanData& plan);
  ArrayRef times_q(const ArrayRef& of_r, PlanData& plan) const;

  Factors qr;  // in A's place
  ArrayRef r;
};

// It overwrites the matrix, which is column-major, finite and not wide. Its largest element is
// about 1. `info` gets an int that is positive if an iteration has not converged.
SvdFactors plan_svd(const ArrayRef& a, const ArrayRef& info, PlanData& plan);

}  // namespace lazuli::detail
