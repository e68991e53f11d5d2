// Elementwise work on a batch sees each member as one column.
#pragma once

#include <lazuli/codegen/steps/loop_builder.hpp>

namespace lazuli::detail {

// The members as columns, from a copy unless one increment walks each.
ArrayRef members_as_columns(ArrayRef members, Steps& plan);

// The formula's loads are of batches, or of single matrices.
void write_members(const Emit& formula, const ArrayRef& target, Steps& plan);
void copy_members(const ArrayRef& from, const ArrayRef& to, Steps& plan);

}  // namespace lazuli::detail
