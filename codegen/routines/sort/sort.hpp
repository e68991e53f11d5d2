// Plans sorts, and the selections that spare one.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// The key that orders an element of this precision when only its position is wanted: -0 ties with
// 0.
Value position_key(Value element, ElementType precision, StageBuilder& builder);

// Index keys that differ only in so many of their lowest bits.
struct Keys {
  Source columns;
  int bits;
};

// The positions of each column's least keys, in order, for as many as the target has rows.
void plan_positions(const Keys& keys, const ArrayRef& target, PlanData& plan);

// Along the columns of the elements.
void plan_sort(const Source& elements, const Sorting& sorting, const ArrayRef& target,
               PlanData& plan);

}  // namespace lazuli::detail
