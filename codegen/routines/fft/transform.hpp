// Plans Fourier transforms, in a fused kernel or by the library.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/thresholds.hpp>

namespace lazuli::detail {

// The source is padded or cut to fit. The result is an array, or the formula that divides one by n
// in the next loop. That array is `room`, if it suits.
Source plan_transform(Transform transform, Signals signals, const Source& source,
                      const std::optional<ArrayRef>& room, PlanData& plan);

// A column, or frames of a sequence.
template <class Columns>
struct Ranged {
  Columns columns;
  device::ValidRange range;
};

// One transform of each column in a fused kernel, scaled if it is an inverse.
void plan_fused(Transform transform, Index n, const Ranged<Source>& from,
                const Ranged<ArrayRef>& to, PlanData& plan);

// Sums of whole numbers have to be exact.
enum class Terms : std::uint8_t { fractions, whole_numbers };

// Convolves two columns into one of a BLAS type: by sums, or by one or many pairs of transforms.
void plan_convolution(const Source& a, const Source& b, Terms terms, const ArrayRef& target,
                      PlanData& plan);

// Convolves two matrices by one pair of transforms. `kept` has the target's place in the whole.
void plan_plane_convolution(const ArrayRef& a, const ArrayRef& b, Terms terms, const Remap& kept,
                            const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
