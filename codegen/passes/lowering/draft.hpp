// Lowers a job's statements as they stand, and keeps the given values for later uses.
#pragma once

#include <lazuli/codegen/passes/lowering/numbering.hpp>
#include <lazuli/codegen/steps/steps.hpp>

#include <lazuli/codegen/target/planning.hpp>
#include <set>

namespace lazuli::detail {

// Its passes are merged, but not tuned, and its temporaries have no offsets yet.
PlanData draft_plan(std::span<const Statement> statements, Numbering& numbering,
                    const std::set<Key>& kept, Planning planning);

}  // namespace lazuli::detail
