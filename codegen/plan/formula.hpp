// A right-hand side without its C++ type.
#pragma once

#include <lazuli/codegen/plan/schedule.hpp>
#include <lazuli/core/region.hpp>

#include <span>
#include <variant>

namespace lazuli::detail {

// The run-time content of one slot of a schedule.
using Argument = std::variant<const Region*, Number, Triangle, const Window*>;
using Arguments = std::span<const Argument>;

struct Formula {
  Schedule schedule;
  Arguments arguments;
  Extent extent;
};

}  // namespace lazuli::detail
