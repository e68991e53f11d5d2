// Lays out the buffers of a kernel on small members.
#pragma once

#include <lazuli/codegen/steps/steps.hpp>

namespace lazuli::detail {

// The usual distance between members of that shape, in elements.
Index pitch_for(Shape member, ElementType type);

// Whether the step runs on the code of member_solves.cuh or member_spectra.cuh.
bool is_for_teams(const FusedBatch::Work& work, ElementType type, Index order);

// It also chooses how many members a block has. Returns false if there is no room for one.
bool lay_out_buffers(FusedBatch& call);

}  // namespace lazuli::detail
