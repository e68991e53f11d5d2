// Compares gradients with central differences in double.
#pragma once

#include "support.hpp"

#include <functional>

namespace support {

template <lazuli::Expression E>
auto normal_like(const E& e, Index seed) {
  using namespace lazuli;
  using T = std::conditional_t<detail::is_complex_v<typename E::value_type>, cdouble, double>;
  if constexpr (E::rank == Rank::batch) {
    return Batch<T>(randn<T>(e.count(), e.rows(), e.cols(), Seed{seed}));
  } else if constexpr (E::rank == Rank::matrix) {
    return Matrix<T>(randn<T>(e.rows(), e.cols(), Seed{seed}));
  } else if constexpr (E::rank == Rank::scalar) {
    return Scalar<T>(sum(randn<T>(1, Seed{seed})));
  } else if constexpr (E::rank == Rank::row) {
    return Vector<T>(randn<T>(e.size(), Seed{seed})).t();
  } else {
    return Vector<T>(randn<T>(e.size(), Seed{seed}));
  }
}

// The real inner product, of any rank. The longer formula should be `b`, because every node above
// it is a new type to compile.
template <lazuli::Expression A, lazuli::Expression B>
auto inner(const A& a, const B& b) {
  if constexpr (lazuli::ScalarExpression<A>) {
    return real(conj(a) * b);
  } else if constexpr (A::rank == lazuli::Rank::batch) {
    return sum(sum(real(conj(a) % b)));
  } else {
    return sum(real(conj(a) % b));
  }
}

// `slope` has to be the derivative of `value`, as move(t) goes t along some line.
inline void check_slope(const std::function<double()>& value, double slope,
                        const std::function<void(double)>& move) {
  constexpr double step = 1e-6;
  move(step);
  const double ahead = value();
  move(-2 * step);
  const double behind = value();
  move(step);
  CHECK(slope == doctest::Approx((ahead - behind) / (2 * step)).epsilon(2e-6));
}

// The gradient of f along a random direction, and the gradient of that along another.
template <lazuli::ScalarExpression F, class X>
void check_gradients_of(const F& f, X&& x) {
  const auto v = normal_like(x, 2);
  const auto u = normal_like(x, 3);
  const auto along_v = inner(v, grad(f, x));
  INFO("the first derivative");
  check_slope([&] { return f.value(); }, along_v.value(), [&](double t) { x += t * v; });
  INFO("and the second");
  check_slope([&] { return along_v.value(); }, inner(u, eval(grad(along_v, x))).value(),
              [&](double t) { x += t * u; });
}

// The same for any formula. Its loss is not linear, so that the second derivative goes through all
// of the first.
template <lazuli::Expression E, class X>
void check_formula(const E& e, X&& x) {
  check_gradients_of(sin(inner(normal_like(e, 1) / (1 + e.size()), e)), x);
}

}  // namespace support

#define CHECK_GRADIENTS(formula, x)     \
  do {                                  \
    INFO(#formula ", by " #x);          \
    support::check_formula(formula, x); \
  } while (false)
