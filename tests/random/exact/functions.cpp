// Functions of one element. Each bounds how far its result moves when its argument does.
#include "bounded.hpp"

#include <cmath>
#include <numbers>

namespace exact {
namespace {

// What docs/numerics.md promises.
constexpr double function_steps = 8;

// One that rounds nothing, and moves no further than its argument.
Exact contraction(const Exact& a, Wide (*function)(Wide)) {
  return each_element(
      a, [&](const Element& x) { return Element{function(x.value), x.magnitude, x.error}; });
}

Exact increasing(const Exact& a, long double (*function)(long double)) {
  return each_element(a, [&](const Element& x) {
    const long double at = x.value.real();
    Element y = Element::exactly(function(at));
    y.error = std::isfinite(x.error)
                  ? static_cast<double>(function(at + x.error) - function(at - x.error))
                  : unbounded;
    return rounded(y, function_steps, a.type());
  });
}

}  // namespace

Exact conj(const Exact& a) {
  return contraction(a, [](Wide z) { return std::conj(z); });
}
Exact real(const Exact& a) {
  return contraction(a, [](Wide z) { return Wide(z.real()); });
}
Exact imag(const Exact& a) {
  return contraction(a, [](Wide z) { return Wide(z.imag()); });
}

Exact abs(const Exact& a) {
  return each_element(contraction(a, [](Wide z) { return Wide(std::abs(z)); }),
                      [&](const Element& y) { return rounded(y, 2, a.type()); });
}

Exact relu(const Exact& a) { return max(a, 0); }

Exact floor(const Exact& a) {
  return increasing(a, [](long double x) { return std::floor(x); });
}
Exact sign(const Exact& a) {
  return increasing(a, [](long double x) { return x == 0 ? 0 : std::copysign(1.0L, x); });
}
Exact sqrt(const Exact& a) {
  return increasing(a, [](long double x) { return std::sqrt(x); });
}
Exact log(const Exact& a) {
  return increasing(a, [](long double x) { return std::log(x); });
}
Exact tanh(const Exact& a) {
  return increasing(a, [](long double x) { return std::tanh(x); });
}
Exact erf(const Exact& a) {
  return increasing(a, [](long double x) { return std::erf(x); });
}
Exact sigmoid(const Exact& a) {
  return increasing(a, [](long double x) { return 1 / (1 + std::exp(-x)); });
}

Exact gelu(const Exact& a) {
  constexpr double steepest = 1.13;
  return each_element(a, [&](const Element& x) {
    const long double at = x.value.real();
    const long double inner =
        std::sqrt(2 / std::numbers::pi_v<long double>) * (at + 0.044715L * at * at * at);
    return rounded({at * (1 + std::tanh(inner)) / 2, x.magnitude, steepest * x.error},
                   function_steps, a.type());
  });
}

Exact exp(const Exact& a) {
  return each_element(a, [&](const Element& x) {
    Element y = Element::exactly(std::exp(x.value));
    y.error = y.magnitude * std::expm1(x.error);
    return rounded(y, function_steps, a.type());
  });
}

Exact sin(const Exact& a) {
  return each_element(a, [&](const Element& x) {
    // This bounds both the sine and its slope.
    const double largest = std::cosh(std::abs(static_cast<double>(x.value.imag())) + x.error);
    return rounded({std::sin(x.value), largest, largest * x.error}, function_steps, a.type());
  });
}

Exact pow(const Exact& a, int exponent) {
  const Exact product = exponent == 1 ? a : a % pow(a, exponent - 1);
  return each_element(product, [&](const Element& y) { return rounded(y, 4, a.type()); });
}

Exact excess(const Exact& a, const Exact& b) { return relu(a - b); }

}  // namespace exact
