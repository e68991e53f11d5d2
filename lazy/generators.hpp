// Arrays that are computed where they are used, and never stored. They fit either device.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/operators.hpp>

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

template <Generator G, Element T, Rank R>
auto make_random(Shape shape) {
  return make_generator<G, T, R>(shape, make_seed<Operation::drawn_seed>(draw_seed()));
}

template <Generator G, Element T, Rank R>
auto make_random(Shape shape, Seed seed) {
  return make_generator<G, T, R>(shape, make_seed<Operation::number>(seed));
}

// Nothing, or one Seed.
template <class... S>
concept OptionalSeed = sizeof...(S) <= 1 && (std::same_as<S, Seed> && ...);

inline auto positions(Index size) {
  return make_generator<Generator::position, Index, Rank::column>({size, 1});
}

// A real number, and for a range of Index a whole one.
template <class N, class T>
concept Bound = std::integral<N> || (std::floating_point<N> && FloatingElement<T>);

using Arithmetic = decltype(Index{} + Index{} * positions(0));

// What arange<Index> gives. As indices, it makes a strided view.
class IndexRange : public Arithmetic {
 public:
  explicit IndexRange(const Progression& indices)
      : Arithmetic(indices.start + indices.step * positions(indices.size)), progression_(indices) {}

  [[nodiscard]] const Arithmetic& tree() const { return *this; }
  [[nodiscard]] const Progression& progression() const { return progression_; }

 private:
  Progression progression_;
};

template <Rank R, class... S>
auto make_whole_numbers(Index low, Index high, Shape shape, S... seed) {
  check_span(low, high);
  return low + mod(make_random<Generator::bits, Index, R>(shape, seed...), high - low);
}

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

// start, start + step and so on, up to but without stop. Floating-point ones are computed in
// double.
template <Element T, detail::Bound<T> A, detail::Bound<T> B, detail::Bound<T> C = int>
[[nodiscard]] auto arange(A start, B stop, C step = 1) {
  if constexpr (std::same_as<T, Index>) {
    return detail::IndexRange(detail::progression(
        static_cast<Index>(start), static_cast<Index>(stop), static_cast<Index>(step)));
  } else {
    const auto first = static_cast<double>(start);
    const auto by = static_cast<double>(step);
    return cast<T>(first + by * detail::positions(
                                    detail::steps_between(first, static_cast<double>(stop), by)));
  }
}

template <Element T, detail::Bound<T> B>
[[nodiscard]] auto arange(B stop) {
  return arange<T>(0, stop);
}

// Whole numbers from low up to but without high.
template <class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randi(Index low, Index high, Index size, S... seed) {
  return detail::make_whole_numbers<Rank::column>(low, high, {size, 1}, seed...);
}

template <class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randi(Index low, Index high, Index rows, Index cols, S... seed) {
  return detail::make_whole_numbers<Rank::matrix>(low, high, {rows, cols}, seed...);
}

template <class... S>
  requires detail::OptionalSeed<S...>
[[nodiscard]] auto randi(Index low, Index high, Index count, Index rows, Index cols, S... seed) {
  return detail::make_whole_numbers<Rank::batch>(low, high, {rows, cols, count}, seed...);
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
