#pragma once

#include <lazuli/codegen/front/formula.hpp>

namespace lazuli::detail {

// The operations of computing every node of a job on its own, in full and dense, with inverses
// formed. It saturates.
Index flops_as_written(Job job);

}  // namespace lazuli::detail
