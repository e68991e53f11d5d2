#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

namespace lazuli::detail {

// There are none unless the loop is a large kernel matrix of points with themselves, times a
// vector.
std::optional<std::vector<Launch>> by_symmetric_pairs(const LoopKernel& loop,
                                                      const Machine& machine);

}  // namespace lazuli::detail
