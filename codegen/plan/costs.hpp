// The work of a step, by the usual conventions: a complex multiply-add is 8 operations, and an FFT
// 5 n log2(n).
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

Index flops_of(const StepData& step);

// The fewest that it can move: each input read once, and the output written once.
Index bytes_of(const StepData& step);

}  // namespace lazuli::detail
