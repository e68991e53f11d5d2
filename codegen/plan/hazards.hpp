#pragma once

#include <lazuli/codegen/plan/steps.hpp>

namespace lazuli::detail {

// Whether a step could read an operand after the plan has written over it. This judges finished
// steps, so that no lowering has to get overlap right for the result to be right.
bool overwrites_an_unread_operand(const PlanData& plan);

}  // namespace lazuli::detail
