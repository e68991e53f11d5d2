// Plans solves with stored factors. All are from the left: X*inv(A) is (inv(A')*X')'.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// inv(flip(A)), where A has these factors.
struct Inverse {
  Factors factors;
  Flip flip;

  // Whether solve_in_place can work in this array.
  [[nodiscard]] bool can_work_in(const ArrayRef& work) const;
};

// `work` has the right side in its top rows, and as many rows as the factors. Returns the solution.
ArrayRef solve_in_place(const Inverse& inverse, const ArrayRef& work, PlanData& plan);

// work = op(Q)*work, for the full Q of a QR factorisation.
void reflect(const Factors& qr, Op op, const ArrayRef& work, PlanData& plan);

}  // namespace lazuli::detail
