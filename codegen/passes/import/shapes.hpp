#pragma once

#include <lazuli/codegen/front/formula.hpp>

#include <vector>

namespace lazuli::detail {

// The shape of each node, after its flip. Sizes that a node leaves open come from above it, and
// in the end from the destination.
std::vector<Shape> shapes_of(const Assignment& assignment);

}  // namespace lazuli::detail
