// Deals the lines of a matrix out to threads.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// Nothing, if the lines do not fit on chip, or the arrays do not all run one way.
std::optional<LineVariant> tune(const LineKernel& call, const Machine& machine);

}  // namespace lazuli::detail
