// Plans a linear convolution: as a sum, by one round trip of transforms, or by many short ones.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// Sums of whole numbers have to be exact.
enum class Terms : std::uint8_t { fractions, whole_numbers };

// Of two columns, into a column of a BLAS type.
void plan_convolution(const Source& a, const Source& b, Terms terms, const ArrayRef& target,
                      PlanData& plan);

}  // namespace lazuli::detail
