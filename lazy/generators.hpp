// Arrays that are computed where they are used, and never stored. They fit either device.
#pragma once

#include <lazuli/lazy/builders.hpp>

namespace lazuli {

struct Seed {
  std::uint64_t value;

  template <std::integral N>
  constexpr explicit Seed(N number) : value(static_cast<std::uint64_t>(number)) {}
};

namespace detail {

// The next of this thread's sequence.
Seed draw_seed();

template <Operation Op>
auto make_seed(Seed seed) {
  return make_node<Tag<Op>, Index, Rank::scalar>({{1, 1}}, widen(static_cast<Index>(seed.value)));
}

template <Generator G, FloatingElement T, Rank R>
auto make_random(Shape shape) {
  return make_generator<G, T, R>(shape, make_seed<Operation::drawn_seed>(draw_seed()));
}

template <Generator G, FloatingElement T, Rank R>
auto make_random(Shape shape, Seed seed) {
  return make_generator<G, T, R>(shape, make_seed<Operation::number>(seed));
}

// Nothing, or one Seed.
template <class... S>
concept OptionalSeed = sizeof...(S) <= 1 && (std::same_as<S, Seed> && ...);

}  // namespace detail

template <Element T>
[[nodiscard]] auto zeros(Index size) {
  return detail::make_constant<T, Rank::column>({size, 1}, 0);
}

template <Element T>
[[nodiscard]] auto zeros(Index rows, Index cols) {
  return detail::make_constant<T, Rank::matrix>({rows, cols}, 0);
}

template <Element T>
[[nodiscard]] auto zeros(Index count, Index rows, Index cols) {
  return detail::make_constant<T, Rank::batch>({rows, cols, count}, 0);
}

template <Element T>
[[nodiscard]] auto ones(Index size) {
  return detail::make_constant<T, Rank::column>({size, 1}, 1);
}

template <Element T>
[[nodiscard]] auto ones(Index rows, Index cols) {
  return detail::make_constant<T, Rank::matrix>({rows, cols}, 1);
}

template <Element T>
[[nodiscard]] auto ones(Index count, Index rows, Index cols) {
  return detail::make_constant<T, Rank::batch>({rows, cols, count}, 1);
}

template <Element T>
[[nodiscard]] auto eye(Index order) {
  return detail::make_generator<detail::Generator::identity, T, Rank::matrix>({order, order});
}

// The identity in the size and type of its neighbour.
[[nodiscard]] inline auto eye() {
  constexpr detail::Shape open{detail::any_size, detail::any_size};
  return detail::make_node<detail::OpenIdentity, double, Rank::matrix>({open}, open);
}

// Evenly spaced, with both ends exact. A single element is `first`.
template <Element T>
[[nodiscard]] auto linspace(std::type_identity_t<T> first, std::type_identity_t<T> last,
                            Index size) {
  constexpr detail::ElementType type = detail::element_type_of<T>;
  return detail::make_generator<detail::Generator::linspace, T, Rank::column>(
      {size, 1}, detail::make_number<type>(first), detail::make_number<type>(last));
}

// Uniform from 0 to below 1, in each part of a complex number.
template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randu(Index size, S... seed) {
  return detail::make_random<detail::Generator::uniform, T, Rank::column>({size, 1}, seed...);
}

template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randu(Index rows, Index cols, S... seed) {
  return detail::make_random<detail::Generator::uniform, T, Rank::matrix>({rows, cols}, seed...);
}

template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randu(Index count, Index rows, Index cols, S... seed) {
  return detail::make_random<detail::Generator::uniform, T, Rank::batch>({rows, cols, count},
                                                                         seed...);
}

// Normal, with a mean of 0 and a variance of 1.
template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randn(Index size, S... seed) {
  return detail::make_random<detail::Generator::normal, T, Rank::column>({size, 1}, seed...);
}

template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randn(Index rows, Index cols, S... seed) {
  return detail::make_random<detail::Generator::normal, T, Rank::matrix>({rows, cols}, seed...);
}

template <FloatingElement T, class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randn(Index count, Index rows, Index cols, S... seed) {
  return detail::make_random<detail::Generator::normal, T, Rank::batch>({rows, cols, count},
                                                                        seed...);
}

}  // namespace lazuli
