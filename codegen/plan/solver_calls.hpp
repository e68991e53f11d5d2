// The calls that factorise, solve and check, in LAPACK's terms. A `workspace` is a temporary that
// the back end sizes.
#pragma once

#include <lazuli/codegen/kernels/device/pivots.cuh>
#include <lazuli/codegen/plan/blas_calls.hpp>
#include <lazuli/core/failure.hpp>

namespace lazuli::detail {

// potrf (lower), getrf, geqrf, syevd (lower) or gesvd (thin, with m >= n). It overwrites A.
struct Factorise {
  Method method;
  ElementType type;
  Index m;
  Index n;
  BlasMatrix a;
  Address info;  // an int
  Address workspace;
  Address line = {};  // the swaps (Index, from 1), the reflectors' scales or the values
  Address u = {};     // gesvd's two are tight
  Address v_adjoint = {};
  // If it is set, the call first counts A's non-finite elements into this Index, and clears them.
  std::optional<Address> non_finite = {};
};

// Writes the Index that device::PivotTest finds in the factors of an m×n matrix.
struct TestPivots {
  device::Factored how;
  ElementType type;
  Index m;
  Index n;
  BlasMatrix factors;
  std::optional<Address> diagonal;
  Index depth;
  Address scratch;
  Address dependent;
};

// B = inv(op(A))*B, from getrf's results.
struct Getrs {
  ElementType type;
  Index n;
  Index columns;
  BlasMatrix a;
  Address swaps;
  BlasMatrix b;
  Address workspace;
};

// B = op(Q)*B, where B is m×n and Q the product of geqrf's k reflectors.
struct Ormqr {
  ElementType type;
  Index m;
  Index n;
  Index k;
  BlasMatrix reflectors;
  Address scales;
  BlasMatrix b;
  Address workspace;
};

// What earlier steps have left for a check. Each place is one element.
struct Findings {
  std::optional<Place> non_finite = {};  // how many elements are
  std::optional<Place> info = {};
  std::optional<Cause> if_info = {};    // what a positive one means, if it is a failure
  std::optional<Place> dependent = {};  // as TestPivots gives it; `no_zero` means none too
  std::optional<Place> failed_before = {};

  [[nodiscard]] std::vector<Place> places() const {
    std::vector<Place> present;
    for (const std::optional<Place>& place : {non_finite, info, dependent, failed_before}) {
      if (place) {
        present.push_back(*place);
      }
    }
    return present;
  }
};

// Logs a failure, and sets a bool.
struct Check {
  Method method;
  Findings findings;
  Address failed;
};

}  // namespace lazuli::detail
