// The pass that finds whether each result may go straight to its destination. It judges finished
// steps, so that no other pass has to get overlap right for the result to be right.
#pragma once

#include <lazuli/codegen/passes/emit/emit.hpp>

namespace lazuli::detail {

// Gives the store a temporary if its steps could read an operand after writing over it, or write
// the destination while a check could still fail. Returns whether all could stay as they were.
bool place(const Emitted& emitted, Graph& graph);

// One wait serves all of a statement's checks. But a batch is written even if some members fail.
void add_waits(Emitted& emitted, const Graph& graph);

}  // namespace lazuli::detail
