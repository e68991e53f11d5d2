#pragma once

#include <lazuli/codegen/steps/steps.hpp>

#include <span>

namespace lazuli::detail {

// Whether one statement's steps could read an operand after writing over it. This judges finished
// steps, so that no lowering has to get overlap right for the result to be right.
bool overwrites_an_unread_operand(std::span<const StepData> steps, const ArrayRef& destination);

// Whether they write the destination while a check could still fail.
bool writes_before_a_check(std::span<const StepData> steps);

}  // namespace lazuli::detail
