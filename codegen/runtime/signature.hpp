// The key of the plan cache.
#pragma once

#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// It has all that make_plan looks at, so jobs with equal signatures can share a plan.
using Signature = std::vector<Index>;
void write_signature(Job job, const Planning& planning, Signature& signature);

}  // namespace lazuli::detail
