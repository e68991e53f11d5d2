// The SVD on a GPU: the vendor's, or the fastest of our methods for a matrix's size and type.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>

namespace lazuli::detail {

// A = u*diagmat(values)*v.h()
struct SvdFactors {
  ArrayRef u;
  ArrayRef values;
  ArrayRef v;
};

// The vendor's call, guarded as a long matrix needs it. The matrix, or each member of a batch, is
// finite and has a largest element of about 1.
void add_gesvd(const Factorise& call, PlanData& plan);

// It overwrites the matrix, which is column-major, finite and not wide. Its largest element is
// about 1. `info` gets an int that is positive if an iteration has not converged.
SvdFactors plan_svd(const ArrayRef& a, const ArrayRef& info, PlanData& plan);

}  // namespace lazuli::detail
