// Picks a generated kernel's variant from the shapes, strides and alignment of its arrays.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Orders its loops, and sets its patch and its grid.
void tune(Pass& pass);

}  // namespace lazuli::detail
