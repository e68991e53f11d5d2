// Plans Fourier transforms, in a fused kernel or by the library.
#pragma once

#include <lazuli/codegen/plan/source.hpp>

namespace lazuli::detail {

inline constexpr Index shortest_fused = 64;
inline constexpr Index longest_fused = 4096;

// Whether signals of this length stay on chip.
bool is_fused(Index n, const Planning& planning);

// The source is padded or cut to fit. The result is an array, or the formula that divides one by n
// in the next pass. That array is `room`, if it suits.
Source plan_transform(Transform transform, Signals signals, const Source& source,
                      const std::optional<Place>& room, PlanData& plan);

// A column, or frames of a sequence.
template <class Columns>
struct Reached {
  Columns columns;
  device::Reach reach;
};

// One transform of each column in a fused kernel, scaled if it is an inverse.
void plan_fused(Transform transform, Index n, const Reached<Source>& from, const Reached<Place>& to,
                PlanData& plan);

StepData step_of(FusedFft call);
// Nothing, unless the library can take both arrays as they are.
std::optional<StepData> step_if_legal(const Fft& call);

}  // namespace lazuli::detail
