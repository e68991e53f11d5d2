// From an expression's type to its flat tree, and to the routines that lowers_to names.
#pragma once

#include <lazuli/codegen/front/scheduler.hpp>
#include <lazuli/lazy/flatten.hpp>
#include <lazuli/lazy/normal_form.hpp>

namespace lazuli {
namespace detail {

template <std::size_t Size>
struct FlatTreeStorage {
  std::array<TreeNode, Size> nodes;
  NodeId root = 0;

  [[nodiscard]] constexpr FlatTree view() const { return {nodes, root}; }
};

// Compilers stop a constant evaluation not far beyond this.
inline constexpr std::size_t most_nodes = 8192;

template <class Root>
consteval auto make_flat_tree() {
  constexpr bool fits = Syntax<Root>::nodes <= most_nodes;
  static_assert(fits,
                "lazuli: this formula has over 8192 terms and operations, because an auto step "
                "counts each time it is used; store one of its steps with eval(e)");
  FlatTreeStorage<fits ? Syntax<Root>::nodes : 1> storage{};
  if constexpr (fits) {
    TreeWriter tree{storage.nodes};
    storage.root = normalise(storage.nodes, Syntax<Root>::append(tree));
  }
  return storage;
}

// Its address identifies the expression type in the plan cache.
template <class Root>
inline constexpr auto flat_tree_of = make_flat_tree<Root>();

// Whether the routines under `id`, operands first, begin `expected`. Moves past those that match.
constexpr bool match_routines(const FlatTree& schedule, NodeId id,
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

template <std::size_t Size>
constexpr bool has_routines(FlatTreeStorage<Size> storage, std::span<const Routine> expected) {
  Scheduler(storage.nodes).end_routine_at(storage.root);
  return match_routines(storage.view(), storage.root, expected) && expected.empty();
}

}  // namespace detail

// Whether expression type `E` is scheduled as exactly these routines, in this order.
template <Expression E, Routine... Routines>
inline constexpr bool lowers_to = detail::has_routines(
    detail::flat_tree_of<detail::Tree<E>>,
    // NOLINTNEXTLINE(modernize-avoid-c-style-cast): clang takes each expanded argument for one
    std::initializer_list<Routine>{Routines...});

}  // namespace lazuli
