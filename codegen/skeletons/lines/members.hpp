// Lines that run across the members of a batch. No two strides walk those of all the members, so a
// loop gathers them. A kernel whose clusters each keep to one member can load and store them.
#pragma once

#include <lazuli/codegen/steps/calls.hpp>

namespace lazuli::detail {

// How many columns each member has, if the loop gathers from long members side by side.
std::optional<Index> columns_of_each_member(const LoopKernel& loop);

// The same loop, in which each such gather is the load of an array with a jump. Under `transposing`
// the members' rows become its columns. There is none if it does anything else with positions.
std::optional<LoopKernel> with_members_loaded(LoopKernel loop, Index columns_each,
                                              Flip orientation = {});

}  // namespace lazuli::detail
