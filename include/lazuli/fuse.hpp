// Several statements as one job.
#pragma once

#include <lazuli/stored.hpp>

namespace lazuli {
namespace detail {

// `Held` is a reference to an array's Storage, or a copy of a view's.
template <class Held, class Root>
struct Deferred {
  Held destination;
  Root tree;
};

// A Deferred, ready to be handed to the compiled library.
template <class Held, class Root>
class Prepared {
 public:
  explicit Prepared(const Deferred<Held, Root>& statement)
      : destination_(statement.destination), flattened_(statement.tree) {}

  [[nodiscard]] Request request() { return {&destination_, flattened_.formula()}; }

 private:
  Held destination_;
  Flattened<Root> flattened_;
};

}  // namespace detail

// The statement `destination = e`, for fuse or explain. By itself it does nothing. An array must
// stay where it is until then.
template <Expression D, class E>
  requires detail::Operands<D, E>
[[nodiscard]] auto assign(D&& destination, const E& e) {
  using T = detail::ValueOf<D>;
  constexpr Rank rank = detail::rank_of<D>;
  static_assert(detail::Writable<D> || (detail::Destination<D> && !detail::Stored<D>),
                "lazuli: assign takes an array or a view that can be written, then the formula");
  if constexpr (Numeric<E>) {
    return assign(std::forward<D>(destination),
                  detail::make_constant<T, rank>(destination.extent().shape, e));
  } else {
    constexpr bool is_array = std::same_as<D, typename detail::Owner<T, rank>::Type&>;
    using Held = std::conditional_t<is_array, detail::Storage&, detail::Storage>;
    using Root = detail::Plain<decltype(detail::right_side(destination, e))>;
    return detail::Deferred<Held, Root>{destination.storage(), detail::right_side(destination, e)};
  }
}

// Runs the statements in order, in as few passes as their dependencies allow.
template <class... Held, class... Roots>
  requires(sizeof...(Roots) > 0)
void fuse(const detail::Deferred<Held, Roots>&... statements) {
  detail::execute(std::array{detail::Prepared(statements).request()...});
}

}  // namespace lazuli
