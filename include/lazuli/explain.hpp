#pragma once

#include <lazuli/stored.hpp>

#include <optional>

namespace lazuli {

// The plan that `destination = e` would run, without running it. Target::cuda needs no GPU.
template <Expression D, Expression E>
[[nodiscard]] Plan explain(const D& destination, const E& e,
                           std::optional<Target> target = std::nullopt) {
  static_assert(detail::Stored<D>, "lazuli: explain takes the destination first, then the formula");
  detail::check_assignable<typename D::value_type, D::rank, E>();
  return detail::explain(destination.region(), destination.freedom(),
                         detail::Flattened(detail::tree_of(e)).formula(), target);
}

}  // namespace lazuli
