// Fourier transforms and convolution. None of them writes to its input.
#pragma once

#include <lazuli/lazy/generators.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/shifts.hpp>

namespace lazuli {
namespace detail {

// Nothing, a length, an Axis, or both in either order.
template <class... Options>
concept LengthAndAxis = (0 + ... + int{std::integral<Options>}) <= 1 &&
                        (0 + ... + int{std::same_as<Options, Axis>}) <= 1 &&
                        ((std::integral<Options> || std::same_as<Options, Axis>) && ...);

struct TransformOptions {
  Axes axes;
  std::optional<Index> n = {};

  void set(Axis axis) { axes = axis == per_col ? Axes::cols : Axes::rows; }
  void set(std::integral auto length) { n = static_cast<Index>(length); }

  TransformOptions with(auto... options) {
    (set(options), ...);
    return *this;
  }
};

template <Transform Which, Expression E>
auto make_transform(std::string_view name, const E& x, const Signals& signals) {
  constexpr ElementType complex = complex_type(element_type_of<ValueOf<E>>);
  return make_node<Tag<Operation::transform, Which>,
                   TypeOf<Which == Transform::to_real ? real_type(complex) : complex>, E::rank>(
      transformed_extent(name, Which, x.extent(), signals), tree_of(x), signals);
}

template <Transform Which, Expression E, class... Options>
auto transform_lines(std::string_view name, const E& x, Options... options) {
  constexpr bool has_axis = (std::same_as<Options, Axis> || ...);
  static_assert(!ScalarExpression<E>, "lazuli: a transform takes a vector or a matrix");
  static_assert(E::rank < Rank::matrix || has_axis,
                "lazuli: a matrix needs an axis, as in dft(X, per_col), or dft2(X)");
  static_assert(E::rank >= Rank::matrix || !has_axis,
                "lazuli: a vector is transformed along its length, and takes no axis");
  const auto chosen =
      TransformOptions{E::rank == Rank::row ? Axes::rows : Axes::cols}.with(options...);
  Shape shape = x.extent().shape;
  Index& length = chosen.axes == Axes::cols ? shape.rows : shape.cols;
  length = chosen.n.value_or(length);
  return make_transform<Which>(name, x, {shape, chosen.axes});
}

template <Transform Which, Expression E>
auto transform_plane(std::string_view name, const E& x, Shape shape) {
  static_assert(E::rank >= Rank::matrix,
                "lazuli: dft2 and idft2 take a matrix; for a vector write dft(x)");
  shape.count = x.extent().shape.count;
  return make_transform<Which>(name, x, {shape, Axes::both});
}

template <Transform Which, Expression E, class... A>
auto make_shift(std::string_view name, const E& x, A... axis) {
  static_assert(E::rank >= Rank::matrix || (VectorExpression<E> && sizeof...(A) == 0),
                "lazuli: a shift takes a vector, or a matrix with or without an axis");
  const auto chosen = TransformOptions{Axes::both}.with(axis...);
  const Shape shape = known(name, x.extent().shape);
  if constexpr (BatchExpression<E>) {
    const Index way = is_inverse(Which) ? -1 : 1;
    return roll(x, chosen.axes == Axes::rows ? 0 : way * (shape.rows / 2),
                chosen.axes == Axes::cols ? 0 : way * (shape.cols / 2));
  } else {
    return make_node<Tag<Operation::shift, Which>, ValueOf<E>, E::rank>(
        x.extent(), tree_of(x), Signals{shape, chosen.axes});
  }
}

template <Expression X, Expression H>
using Convolved = TypeOf<computed_type(working_type<Domain::floats, common_of<X, H>().type>())>;

}  // namespace detail

// X[k] = sum of x[j]*exp(-2πijk/n), unscaled. A real x gives the full spectrum too. A length n pads
// x with zeros or cuts it, and a matrix needs per_col or per_row.
template <Expression E, class... Options>
  requires detail::LengthAndAxis<Options...>
[[nodiscard]] auto dft(const E& x, Options... options) {
  return detail::transform_lines<detail::Transform::forward>("dft", x, options...);
}

// The inverse of dft, so it scales by 1/n.
template <Expression E, class... Options>
  requires detail::LengthAndAxis<Options...>
[[nodiscard]] auto idft(const E& x, Options... options) {
  return detail::transform_lines<detail::Transform::inverse>("idft", x, options...);
}

// The first n/2 + 1 bins of the dft of a real signal.
template <Expression E, class... Options>
  requires detail::LengthAndAxis<Options...>
[[nodiscard]] auto rdft(const E& x, Options... options) {
  static_assert(!detail::is_complex_v<typename E::value_type>,
                "lazuli: rdft takes real elements; use dft, or take real(e) first");
  return detail::transform_lines<detail::Transform::from_real>("rdft", x, options...);
}

// The real signal of n points that has these bins. It ignores the imaginary part of the first bin,
// and of the last if n is even.
template <Expression E, class... Options>
  requires detail::LengthAndAxis<Options...>
[[nodiscard]] auto irdft(const E& bins, Options... options) {
  static_assert((std::integral<Options> || ...),
                "lazuli: irdft needs the signal's length, as in irdft(X, n)");
  return detail::transform_lines<detail::Transform::to_real>("irdft", bins, options...);
}

// Along both axes, after padding or cutting to rows × cols.
template <Expression E>
[[nodiscard]] auto dft2(const E& X, Index rows, Index cols) {
  return detail::transform_plane<detail::Transform::forward>("dft2", X, {rows, cols});
}

template <Expression E>
[[nodiscard]] auto idft2(const E& X, Index rows, Index cols) {
  return detail::transform_plane<detail::Transform::inverse>("idft2", X, {rows, cols});
}

template <Expression E>
[[nodiscard]] auto dft2(const E& X) {
  return dft2(X, X.extent().shape.rows, X.extent().shape.cols);
}

template <Expression E>
[[nodiscard]] auto idft2(const E& X) {
  return idft2(X, X.extent().shape.rows, X.extent().shape.cols);
}

// The first rows/2 + 1 rows of the dft2 of a real matrix.
template <Expression E>
[[nodiscard]] auto rdft2(const E& X) {
  return dft(rdft(X, per_col), per_row);
}

// The real matrix of that size which has these bins.
template <Expression E>
[[nodiscard]] auto irdft2(const E& bins, Index rows, Index cols) {
  detail::check_half_spectrum(bins.extent().shape, {rows, cols});
  return irdft(idft(bins, per_row), rows, per_col);
}

// The frequency of each bin of a dft of n samples that are `spacing` apart.
template <FloatingElement T>
[[nodiscard]] auto fftfreq(Index n, double spacing = 1) {
  const auto k = detail::positions(n);
  return cast<T>(where(k < (n + 1) / 2, k, k - n) / (static_cast<double>(n) * spacing));
}

// Rotates bin 0 to position n/2. Without an axis, a matrix is rotated along both.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto fftshift(const E& x, A... axis) {
  return detail::make_shift<detail::Transform::forward>("fftshift", x, axis...);
}

// And back.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto ifftshift(const E& x, A... axis) {
  return detail::make_shift<detail::Transform::inverse>("ifftshift", x, axis...);
}

// y[i] = sum of x[j]*h[i - j], for all x.size() + h.size() - 1 places. It is a row if x is one.
template <Expression X, Expression H>
[[nodiscard]] auto conv(const X& x, const H& h) {
  static_assert(VectorExpression<X> && VectorExpression<H>, "lazuli: conv takes two vectors");
  return detail::make_node<detail::Tag<detail::Operation::convolve>, detail::Convolved<X, H>,
                           X::rank>(detail::convolved_extent(x.extent(), h.extent(), X::rank),
                                    detail::tree_of(x), detail::tree_of(h));
}

template <Expression X, Expression H>
[[nodiscard]] auto conv(const X& x, const H& h, Conv mode) {
  const auto full = conv(x, h);
  const detail::Remap kept = detail::convolving("conv", {x.size(), 1}, {h.size(), 1}, mode);
  return detail::make_remap<X::rank>(
      full, X::rank == Rank::row ? detail::Remap{kept.shape.transposed(), {}, kept.down} : kept);
}

// The same along both axes. With a small H it is a stencil, and so a formula.
template <Expression L, Expression R>
[[nodiscard]] auto conv2(const L& A, const R& H, Conv mode = Conv::full) {
  using namespace detail;
  static_assert(MatrixExpression<L> && (MatrixExpression<R> || VectorExpression<R>),
                "lazuli: conv2 takes two matrices; for vectors write conv(x, h)");
  const Remap kept = convolving("conv2", A.extent().shape, H.extent().shape, mode);
  return make_node<Tag<Operation::convolve2>, Convolved<L, R>, Rank::matrix>(
      joined_extent("conv2", kept.shape, A.extent(), H.extent()), tree_of(A), tree_of(H), kept);
}

}  // namespace lazuli
