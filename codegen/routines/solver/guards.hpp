// Keeps cuSOLVER's routines away from the bottom of their type's range. Its reflectors are not
// orthogonal for a column there, and its spectra are wrong.
#pragma once

#include <lazuli/codegen/routines/solver/factorise.hpp>

namespace lazuli::detail {

// Reflectors near underflow have been seen to fail from 20,000 rows on, and not at 5,000.
inline constexpr Index least_rows_to_separate = 1025;

// Divides or multiplies an array in place. A scale that is one line is repeated over it.
void rescale(Function how, const ArrayRef& array, const ArrayRef& scale, PlanData& plan);

// What has been done to a matrix before its decomposition.
struct Guards {
  std::optional<ArrayRef> scales = {};  // powers of two, for all of it or for each column
  std::optional<ArrayRef> steps = {};   // that were added to a QR's diagonal
};

Guards add_guards(const Factorisation& how, const ArrayRef& matrix, PlanData& plan);
void undo(const Guards& guards, const Factors& factors, PlanData& plan);

// Of equal columns, each reflector leaves only a rounding error of what it found, and that soon
// underflows. So this moves each diagonal element of a scaled matrix by one rounding error of its
// column, which is no more than an SVD is accurate to.
void separate_columns(const ArrayRef& matrix, PlanData& plan);

}  // namespace lazuli::detail
