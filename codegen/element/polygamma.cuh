// The derivatives of lgamma. That of order 0 is the digamma function.
#pragma once
#include <lazuli/codegen/element/element.cuh>

namespace lazuli::detail::device {

// It is -(-1)^n n! times the sum of (x + k)^-(n + 1) over all k. The first terms are added up, and
// Euler and Maclaurin's formula gives the rest.
LAZULI_SHARED inline double polygamma_of_positive(int n, double x) {
  const auto term = [n](double at) {
    double power = at;
    for (int k = 0; k < n; ++k) {
      power *= at;
    }
    return 1 / power;
  };
  double sum = 0;
  for (int k = 0; k < 15 + n && x < 15 + n; ++k) {
    sum += term(x);
    x += 1;
  }
  sum += term(x) / 2 + (n == 0 ? -log(x) : term(x) * x / n);
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a kernel has no <array>
  const double bernoulli[] = {1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730};
  double weight = term(x) * (n + 1) / (2 * x);
  for (int j = 1; j <= 6; ++j) {
    sum += bernoulli[j - 1] * weight;
    weight *= (n + 2.0 * j) * (n + 2 * j + 1) / ((2 * j + 1) * (2 * j + 2) * x * x);
  }
  for (int k = 1; k <= n; ++k) {
    sum *= -k;
  }
  return -sum;
}

// The term by which the reflection formula differs has a period of 1, so it is taken from the
// fraction of x.
template <class R>
LAZULI_SHARED R polygamma(R order, R at) {
  const auto n = static_cast<int>(order);
  const double x = at;
  if (x >= 0) {
    return static_cast<R>(polygamma_of_positive(n, x));
  }
  const double fraction = x - floor(x);
  const double reflected = polygamma_of_positive(n, 1 - x) - polygamma_of_positive(n, ceil(x) - x);
  return static_cast<R>(polygamma_of_positive(n, fraction) + (n % 2 == 0 ? reflected : -reflected));
}

}  // namespace lazuli::detail::device
