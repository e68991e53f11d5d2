// Picks a generated kernel's variant from the shapes, strides and alignment of its arrays.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Orders its loops, and sets its patch and its grid.
void tune(Pass& pass);

PackedKernel tune_packed(ElementType type, Triangle triangle, Index order);

}  // namespace lazuli::detail
