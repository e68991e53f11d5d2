// Variances, the softmax and distances, written in the language itself.
#pragma once

#include <lazuli/lazy/functions.hpp>
#include <lazuli/lazy/gradients.hpp>
#include <lazuli/lazy/reductions.hpp>
#include <lazuli/lazy/shifts.hpp>

#include <cmath>
#include <limits>

namespace lazuli {

// A variance divides by the number of elements less this.
struct Ddof {
  Index value;

  template <std::integral N>
  constexpr explicit Ddof(N number) : value(static_cast<Index>(number)) {}
};

namespace detail {

// Where the mean is large, its rounding error is not small beside the deviations. The second mean
// removes that error.
template <Expression E, class... A>
auto deviations(std::string_view name, const E& e, A... axis) {
  const auto roughly = e - spread(reduce<Reducer::mean>(name, e, axis...), axis...);
  return roughly - spread(mean(roughly, axis...), axis...);
}

template <Expression E, class... A>
double terms_of(const E& e, A... axis) {
  return static_cast<double>(terms_per_result(e.extent().shape, keep_of(axis...)));
}

// Too few terms have no variance.
inline double freedom_of(double terms, Ddof ddof) {
  const double freedom = terms - static_cast<double>(ddof.value);
  return freedom > 0 ? freedom : std::numeric_limits<double>::quiet_NaN();
}

template <Expression E, class... A>
auto variance(const E& e, Ddof ddof, A... axis) {
  const auto squares = pow(abs(deviations("var", e, axis...)), 2);
  const double terms = terms_of(e, axis...);
  return mean(squares, axis...) / (freedom_of(terms, ddof) / terms);
}

// The norm stays in range where the squares would not.
template <Expression E, class... A>
auto standard_deviation(const E& e, Ddof ddof, A... axis) {
  const auto length = norm(deviations("stddev", e, axis...), axis...);
  return length / std::sqrt(freedom_of(terms_of(e, axis...), ddof));
}

}  // namespace detail

template <Expression E>
[[nodiscard]] auto var(const E& e, Ddof ddof = Ddof{1}) {
  return detail::variance(e, ddof);
}

template <Expression E>
[[nodiscard]] auto var(const E& e, Axis axis, Ddof ddof = Ddof{1}) {
  return detail::variance(e, ddof, axis);
}

template <Expression E>
[[nodiscard]] auto stddev(const E& e, Ddof ddof = Ddof{1}) {
  return detail::standard_deviation(e, ddof);
}

template <Expression E>
[[nodiscard]] auto stddev(const E& e, Axis axis, Ddof ddof = Ddof{1}) {
  return detail::standard_deviation(e, ddof, axis);
}

// The rows of X are observations. Of complex columns, the second is conjugated, as in NumPy.
template <Expression E>
[[nodiscard]] auto cov(const E& X) {
  static_assert(MatrixExpression<E>, "lazuli: cov takes a matrix; for a vector write var(x)");
  const auto Z = detail::deviations("cov", X, per_col);
  return Z.t() * conj(Z) / detail::freedom_of(detail::terms_of(X, per_col), Ddof{1});
}

// The largest element cancels, here and below, so a gradient need not follow it.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto softmax(const E& e, A... axis) {
  const auto largest = stop_grad(detail::reduce<detail::Reducer::max>("softmax", e, axis...));
  const auto weights = exp(e - detail::spread(largest, axis...));
  return weights / detail::spread(sum(weights, axis...), axis...);
}

// An infinite largest element is not taken out, since that would turn it into NaN.
template <Expression E, class... A>
  requires detail::OptionalAxis<A...>
[[nodiscard]] auto logsumexp(const E& e, A... axis) {
  const auto largest = stop_grad(detail::reduce<detail::Reducer::max>("logsumexp", e, axis...));
  const auto offset = where(isfinite(largest), largest, 0);
  return offset + log(sum(exp(e - detail::spread(offset, axis...)), axis...));
}

// Element (i, j) is the squared distance between row i of X and row j of Y. The differences are
// taken first, so it is as accurate as their sum, however far the points are from the origin.
template <Expression L, Expression R>
[[nodiscard]] auto sqdist(const L& X, const R& Y) {
  using namespace detail;
  static_assert(MatrixExpression<L> && MatrixExpression<R>,
                "lazuli: sqdist takes two matrices, with a point in each row");
  constexpr ElementType type = real_type(working_type<Domain::floats, common_of<L, R>().type>());
  const Shape shape = pairing(X.extent().shape, Y.extent().shape);
  return make_node<Tag<Operation::distances>, TypeOf<type>, Rank::matrix>(
      joined_extent("sqdist", shape, X.extent(), Y.extent()), tree_of(X), tree_of(Y), shape);
}

}  // namespace lazuli
