// From an expression's type to its schedule: flatten, normalise, cut into routines.
#pragma once

#include <lazuli/codegen/plan/scheduler.hpp>
#include <lazuli/lazy/flatten.hpp>
#include <lazuli/lazy/normal_form.hpp>

namespace lazuli {
namespace detail {

template <std::size_t Size>
struct ScheduleStorage {
  std::array<ScheduleNode, Size> nodes;
  NodeId root = 0;

  [[nodiscard]] constexpr Schedule view() const { return {nodes, root}; }
};

template <class Root>
consteval auto make_schedule() {
  ScheduleStorage<Syntax<Root>::nodes> storage{};
  const std::span<ScheduleNode> nodes(storage.nodes);
  FlatTree tree{nodes};
  storage.root = normalise(nodes, Syntax<Root>::append(tree));
  Scheduler(nodes).end_routine_at(storage.root);
  return storage;
}

// Its address identifies the expression type in the plan cache.
template <class Root>
inline constexpr auto schedule_of = make_schedule<Root>();

// Whether the routines under `id`, operands first, begin `expected`. Moves past those that match.
constexpr bool match_routines(const Schedule& schedule, NodeId id,
                              std::span<const Routine>& expected) {
  for (const NodeId child : schedule[id].children()) {
    if (!match_routines(schedule, child, expected)) {
      return false;
    }
  }
  if (const auto routine = schedule[id].routine) {
    if (expected.empty() || expected.front() != *routine) {
      return false;
    }
    expected = expected.subspan(1);
  }
  return true;
}

constexpr bool has_routines(const Schedule& schedule, std::span<const Routine> expected) {
  return match_routines(schedule, schedule.root, expected) && expected.empty();
}

}  // namespace detail

// Whether expression type `E` is scheduled as exactly these routines, in this order.
template <Expression E, Routine... Routines>
inline constexpr bool lowers_to = detail::has_routines(
    detail::schedule_of<detail::Tree<E>>.view(),
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): clang takes each expanded argument for one
    std::initializer_list<Routine>{Routines...});

}  // namespace lazuli
