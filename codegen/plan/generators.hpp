// A generated array is arithmetic on its elements' positions, so it is never stored.
#pragma once

#include <lazuli/codegen/plan/open_pass.hpp>
#include <lazuli/codegen/plan/statement.hpp>

namespace lazuli::detail {

// For a node whose operation is `generate`.
Value emit_generator(const Statement& statement, NodeId id, Timing timing, OpenPass& pass);

}  // namespace lazuli::detail
