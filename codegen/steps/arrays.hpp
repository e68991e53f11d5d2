// Where the values of a graph lie, as far as that takes no step.
#pragma once

#include <lazuli/codegen/graph/graph.hpp>
#include <lazuli/codegen/steps/structured_ref.hpp>

namespace lazuli::detail {

ArrayRef operand_array(const Graph& graph, Expr operand);

ArrayRef transferred_array(const Graph& graph, const Transfer& transfer);

// With its write mask, if it is a wrapper.
ArrayRef destination_array(const Graph& graph, const Store& store);

// Where a view finds its elements, given where its child's are. A reshape needs them in one line.
ArrayRef viewed(Expr view, const ArrayRef& child);

// A wrapper that has this storage. A sparse matrix takes none.
StructuredRef structured(Expr wrapper, const std::optional<ArrayRef>& storage);

// Only another library's matrix can be like this, and only a loop can write it.
bool is_scattered(const ArrayRef& target);

// A new array that can stand in for the target.
ArrayRef temporary_like(const ArrayRef& target, Steps& plan);

// The part of the target that each child of an hstack or a vstack fills.
std::vector<ArrayRef> parts_of_stack(Expr stack, const ArrayRef& target);

}  // namespace lazuli::detail
