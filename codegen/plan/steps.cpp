#include <lazuli/codegen/plan/steps.hpp>

#include <lazuli/codegen/plan/find_or_append.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

std::optional<std::size_t> StepData::workspace() const {
  return std::visit(
      [](const auto& routine) -> std::optional<std::size_t> {
        if constexpr (requires { routine.workspace; }) {
          return routine.workspace.slot.index;
        } else {
          return std::nullopt;
        }
      },
      call);
}

void PlanData::note(Rewrite::Kind kind, std::string detail) {
  find_or_append(rewrites, {kind, std::move(detail)});
}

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
