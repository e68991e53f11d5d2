// Adds passes and copies to a plan.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// If it is a pass or a copy.
std::optional<LoopKernel> loop_of(const StepData& step);

// A pass that would change nothing is left out.
void add_loop(Label label, LoopKernel loop, Steps& plan);

// These convert and conjugate as the two places require.
LoopKernel copy_loop(const ArrayRef& from, const ArrayRef& to);
void copy(const ArrayRef& from, const ArrayRef& to, Steps& plan);

// A tight, column-major copy.
ArrayRef copy_to_temporary(const ArrayRef& ref, ElementType type, Steps& plan);

}  // namespace lazuli::detail
