#include <lazuli/codegen/plan/steps.hpp>

#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

Place PlanData::temporary(ElementType type, Shape shape, Layout layout) {
  constexpr Index limit = Index{1} << 52;  // keeps their sum from overflowing
  const Index bytes = bytes_for(shape, type);
  if (bytes > limit) {
    throw OutOfMemory(text("[allocate] no device has room for a ", shape, " temporary"));
  }
  temporary_sizes.push_back(bytes);
  return {{Home::temporary, {.index = temporary_sizes.size() - 1}}, type, tight(shape, layout)};
}

}  // namespace lazuli::detail
