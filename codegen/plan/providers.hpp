// The vendor's routine is the default. This is the one list of exceptions.
#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Why our kernel should write this column-major result, if it should.
std::optional<std::string_view> reason_for_own_kernel(Routine routine, ElementType type,
                                                      Shape shape, Kernels kernels);

}  // namespace lazuli::detail
