// Splices the programs of two loops into one.
#pragma once

#include <lazuli/codegen/target/machine.hpp>

namespace lazuli::detail {

// The step that does the work of two neighbours, if one loop can keep their order.
std::optional<StepData> as_one_step(const StepData& first, const StepData& second,
                                    const Machine& machine);

}  // namespace lazuli::detail
