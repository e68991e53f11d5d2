// What follows from a tree and its arguments alone.
#pragma once

#include <lazuli/codegen/front/formula.hpp>

#include <vector>

namespace lazuli::detail {

// The shape of each node, after its flip. Sizes that a node leaves open come from above it, and
// in the end from the destination.
std::vector<Shape> shapes_of(const Assignment& assignment);

// The operations of computing every node of a job on its own, in full and dense, with inverses
// formed.
double flops_as_written(Job job);

// Returns use(parameter), for a node whose ParameterRule is `own`.
template <class Result, class Use>
Result with_own_parameter(const Formula& formula, const TreeNode& node, const Use& use) {
  const Argument& argument = formula.arguments[node.slot];
  if (const auto* remap = std::get_if<const Remap*>(&argument)) {
    return use(**remap);
  }
  const auto* picking = std::get_if<const Picking*>(&argument);
  return picking != nullptr ? Result(use(**picking)) : use(*std::get<const Sorting*>(argument));
}

}  // namespace lazuli::detail
