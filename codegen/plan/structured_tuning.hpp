// Picks the variant of each kernel for structured matrices.
#pragma once

#include <lazuli/codegen/plan/structured_calls.hpp>

namespace lazuli::detail {

TileKernel tune_tiles(const MappedProduct& call);
PanelKernel tune_panels(const MappedProduct& call);
StripKernel tune_strips(const MappedProduct& call);
SubstitutionKernel tune_substitution(const Substitution& call);
RowKernel tune_rows(const SparseProduct& call);

// Whether the rows are so alike, and so many, that none holds up the others.
bool keeps_lanes_busy(const RowKernel& kernel, const Sparsity& sparsity);

}  // namespace lazuli::detail
