#pragma once

#include <lazuli/codegen/skeletons/common/launch_builder.hpp>

namespace lazuli::detail {

// Adds the parameter `check`, for a kernel that writes this result.
void add_own_check(const OwnCheck& check, const ArrayRef& result, LaunchBuilder& launch);

}  // namespace lazuli::detail
