// A generated array is arithmetic on its elements' positions, so it is never stored.
#pragma once

#include <lazuli/codegen/passes/lowering/statement.hpp>
#include <lazuli/codegen/steps/loop_builder.hpp>
#include <lazuli/codegen/target/planning.hpp>

namespace lazuli::detail {

// For a node whose operation is `generate`.
Value emit_generator(const Statement& statement, NodeId id, Timing timing, LoopBuilder& loop);

}  // namespace lazuli::detail
