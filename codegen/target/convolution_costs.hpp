// Chooses how a convolution is computed.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

struct ConvolutionWork {
  ElementType type;
  Index length;  // of the result
  Index taps;
};

// Transforms of n points, each of which gives `hop` results. If that is n, there is only one; and
// if n is 0, the terms are summed directly.
struct Frames {
  Index n = 0;
  Index hop = 0;
};

Frames cheapest_frames(const ConvolutionWork& work, const Planning& planning);

}  // namespace lazuli::detail
