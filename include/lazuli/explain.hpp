#pragma once

#include <lazuli/fuse.hpp>

#include <optional>

namespace lazuli {

// The plan that `destination = e` would run, without running it. Target::cuda needs no GPU.
template <Expression D, Expression E>
[[nodiscard]] Plan explain(const D& destination, const E& e,
                           std::optional<Target> target = std::nullopt) {
  static_assert(detail::Destination<D>,
                "lazuli: explain takes the destination first, then the formula");
  detail::Storage storage = destination.storage();
  return detail::explain(
      std::array{detail::Request{&storage,
                                 detail::Flattened(detail::right_side(destination, e)).formula()}},
      target);
}

// The plan that fuse(statements...) would run.
template <class... Held, class... Roots>
  requires(sizeof...(Roots) > 0)
[[nodiscard]] Plan explain(std::optional<Target> target,
                           const detail::Deferred<Held, Roots>&... statements) {
  return detail::explain(std::array{detail::Prepared(statements).request()...}, target);
}

template <class... Held, class... Roots>
  requires(sizeof...(Roots) > 0)
[[nodiscard]] Plan explain(const detail::Deferred<Held, Roots>&... statements) {
  return explain(std::nullopt, statements...);
}

}  // namespace lazuli
