#include "bounded.hpp"

#include <cmath>

namespace exact {
namespace {

using Reducer = Element (*)(const Bounded& terms, ElementType type);

Element total(const Bounded& terms, ElementType type) {
  return rounded({terms.value.sum(), terms.magnitude.sum(), terms.error.sum()},
                 static_cast<double>(terms.value.size()), type);
}

// The sum of the terms may be out of range.
Element average(const Bounded& terms, ElementType type) {
  const auto size = static_cast<double>(terms.value.size());
  return rounded({terms.value.sum() / static_cast<long double>(size),
                  (terms.magnitude / size).sum(), (terms.error / size).sum()},
                 size + 1, type);
}

Element length(const Bounded& terms, ElementType type) {
  return rounded({terms.value.norm(), terms.magnitude.norm(), terms.error.norm()},
                 static_cast<double>(terms.value.size()) + 2, type);
}

Element largest(const Bounded& terms, ElementType /*type*/) {
  Element top = Element::exactly(terms.value.real().maxCoeff());
  top.error = terms.error.allFinite() ? terms.error.maxCoeff() : unbounded;
  return top;
}

// Unbounded where rounding could change the winner.
Element place_of_largest(const Bounded& terms, ElementType /*type*/) {
  const auto value = [&](Index k) { return terms.value(k).real(); };
  Index best = 0;
  for (Index k = 1; k < terms.value.size(); ++k) {
    best = value(k) > value(best) ? k : best;
  }
  Element place = Element::exactly(static_cast<long double>(best));
  for (Index k = 0; k < terms.value.size(); ++k) {
    if (k != best && !(value(best) - value(k) >= terms.error(best) + terms.error(k))) {
      place.error = unbounded;
    }
  }
  return place;
}

Exact column_of(Index size, ElementType type, const std::function<Element(Index)>& element) {
  return array_of(Bounded::of(size, 1, [&](Index k, Index) { return element(k); }), type);
}

Exact reduced(const Exact& a, Reducer reducer) {
  const Exact each =
      column_of(a.count(), a.type(), [&](Index k) { return reducer(a.member(k), a.type()); });
  return a.kind() == Exact::Kind::batch ? each : as_scalar(each);
}

Exact reduced(const Exact& a, Axis axis, Reducer reducer) {
  return along(lazuli::per_col, axis == lazuli::per_col ? a : a.t(), [&](const Exact& columns) {
    return column_of(columns.member().cols(), a.type(),
                     [&](Index j) { return reducer(columns.col(j).member(), a.type()); });
  });
}

}  // namespace

Exact sum(const Exact& a) { return reduced(a, total); }
Exact sum(const Exact& a, Axis axis) { return reduced(a, axis, total); }
Exact mean(const Exact& a) { return reduced(a, average); }
Exact mean(const Exact& a, Axis axis) { return reduced(a, axis, average); }
Exact norm(const Exact& a) { return reduced(a, length); }
Exact norm(const Exact& a, Axis axis) { return reduced(a, axis, length); }
Exact max(const Exact& a) { return reduced(a, largest); }
Exact max(const Exact& a, Axis axis) { return reduced(a, axis, largest); }
Exact min(const Exact& a) { return -max(-a); }
Exact min(const Exact& a, Axis axis) { return -max(-a, axis); }
Exact argmax(const Exact& a) { return reduced(a, place_of_largest); }
Exact argmax(const Exact& a, Axis axis) { return reduced(a, axis, place_of_largest); }
Exact count(const Exact& mask) { return sum(mask); }
Exact count(const Exact& mask, Axis axis) { return sum(mask, axis); }
Exact any_of(const Exact& mask, Axis axis) { return count(mask, axis) > 0.5; }
Exact dot(const Exact& a, const Exact& b) { return sum(conj(a) % b); }
Exact trace(const Exact& a) { return sum(a.diag()); }

}  // namespace exact
