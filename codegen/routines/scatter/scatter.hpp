// Plans the writing or adding of rows where their labels say.
#pragma once

#include <lazuli/codegen/steps/source.hpp>
#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

void plan_scatter(Combine combine, const Source& labels, const Source& terms,
                  const ArrayRef& target, PlanData& plan);

}  // namespace lazuli::detail
