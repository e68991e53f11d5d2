// Arithmetic, masks and casts. A mask is 1 or 0, with an error of 1 where rounding could flip it.
#include "bounded.hpp"

#include <cmath>

namespace exact {
namespace {

Exact each_pair(const Exact& a, const Exact& b,
                const std::function<Element(const Element&, const Element&)>& function) {
  return each_member(a, b, [&](const Bounded& x, const Bounded& y) {
    return Bounded::of(x.rows() == 1 ? y.rows() : x.rows(), x.cols() == 1 ? y.cols() : x.cols(),
                       [&](Index i, Index j) { return function(x(i, j), y(i, j)); });
  });
}

Exact arithmetic(const Exact& a, const Exact& b, double steps,
                 Element (*operation)(const Element&, const Element&)) {
  const ElementType type = coarser(a.type(), b.type());
  return each_pair(a, b, [&](const Element& x, const Element& y) {
    return rounded(operation(x, y), steps, type);
  });
}

Element added(const Element& x, const Element& y) {
  return {x.value + y.value, x.magnitude + y.magnitude, x.error + y.error};
}

Element multiplied(const Element& x, const Element& y) {
  return {x.value * y.value, x.magnitude * y.magnitude,
          x.error * (y.magnitude + y.error) + x.magnitude * y.error};
}

Element divided(const Element& x, const Element& y) {
  const auto divisor = static_cast<double>(std::abs(y.value));
  const double magnitude = x.magnitude / divisor;
  return {x.value / y.value, magnitude,
          y.error < divisor ? (x.error + magnitude * y.error) / (divisor - y.error) : unbounded};
}

}  // namespace

Exact operator+(const Exact& a, const Exact& b) { return arithmetic(a, b, 1, added); }
Exact operator-(const Exact& a, const Exact& b) { return a + -b; }
Exact operator%(const Exact& a, const Exact& b) { return arithmetic(a, b, 2, multiplied); }
Exact operator/(const Exact& a, const Exact& b) { return arithmetic(a, b, 4, divided); }

Exact operator+(const Exact& a, Identity /*identity*/) {
  return a.count() == 0 ? a : a + eye<Index>(a.member().rows());
}

Exact operator-(const Exact& a) {
  return each_element(a, [](const Element& x) { return Element{-x.value, x.magnitude, x.error}; });
}

Exact operator>(const Exact& a, const Exact& b) {
  const auto compared = [](const Element& x, const Element& y) {
    const long double lead = x.value.real() - y.value.real();
    const double doubt = x.error + y.error;
    return Element{lead > 0 ? 1 : 0, 1, doubt == 0 || std::abs(lead) > doubt ? 0.0 : 1.0};
  };
  return retyped(each_pair(a, b, compared), unrounded);
}

Exact operator<=(const Exact& a, const Exact& b) { return !(a > b); }
Exact operator&&(const Exact& a, const Exact& b) { return min(a, b); }
Exact operator||(const Exact& a, const Exact& b) { return max(a, b); }

Exact operator!(const Exact& a) {
  return each_element(a, [](const Element& x) { return Element{1.0L - x.value, 1, x.error}; });
}

Exact where(const Exact& condition, const Exact& a, const Exact& b) {
  const auto kept = [](const Element& mask, const Element& x) {
    if (mask.error == 0) {
      return mask.value == 0.0L ? Element{} : x;
    }
    return Element{mask.value * x.value, x.magnitude, x.magnitude + x.error};
  };
  return each_pair(each_pair(condition, a, kept), each_pair(!condition, b, kept), added);
}

Exact max(const Exact& a, const Exact& b) {
  return each_pair(a, b, [](const Element& x, const Element& y) {
    Element larger = Element::exactly(std::max(x.value.real(), y.value.real()));
    larger.error = std::isfinite(x.error + y.error) ? std::max(x.error, y.error) : unbounded;
    return larger;
  });
}

Exact min(const Exact& a, const Exact& b) { return -max(-a, -b); }
Exact clamp(const Exact& a, const Exact& low, const Exact& high) { return min(max(a, low), high); }

Exact cast(const Exact& a, ElementType type) {
  // A double reaches 16 bits through float.
  return retyped(each_element(a, [&](const Element& x) { return rounded(x, 0.5, type); }), type);
}

}  // namespace exact
