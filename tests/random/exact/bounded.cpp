#include "bounded.hpp"

#include <cmath>

namespace exact {
namespace {

struct Format {
  double epsilon = 0;
  double smallest = 0;
  double largest = unbounded;
};

template <class T>
constexpr Format format_like{std::numeric_limits<T>::epsilon(), std::numeric_limits<T>::min(),
                             std::numeric_limits<T>::max()};

Format format_of(ElementType type) {
  switch (lazuli::detail::real_type(type)) {
    case ElementType::float32:
      return format_like<float>;
    case ElementType::float64:
      return format_like<double>;
    case ElementType::float16:
      return {0x1p-10, 0x1p-24, 65504};
    case ElementType::bfloat16:
      return {0x1p-7, format_like<float>.smallest, format_like<float>.largest};
    case ElementType::complex64:
    case ElementType::complex128:
    case ElementType::index:
    case ElementType::boolean:
      break;
  }
  return {};
}

Exact from_members(Exact::Kind kind, ElementType type, Index count,
                   const std::function<Bounded(Index)>& member) {
  Exact::Members members;
  for (Index k = 0; k < count; ++k) {
    members.push_back(std::make_shared<const Bounded>(member(k)));
  }
  return {kind, type, std::move(members)};
}

}  // namespace

Element Element::exactly(Wide value) { return {value, static_cast<double>(std::abs(value))}; }

Bounded Bounded::of(Index rows, Index cols, const std::function<Element(Index, Index)>& element) {
  Bounded made{Values(rows, cols), Bounds(rows, cols), Bounds(rows, cols)};
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < rows; ++i) {
      const Element at = element(i, j);
      made.value(i, j) = at.value;
      made.magnitude(i, j) = at.magnitude;
      made.error(i, j) = at.error;
    }
  }
  return made;
}

Element Bounded::operator()(Index i, Index j) const {
  const Index row = rows() == 1 ? 0 : i;
  const Index col = cols() == 1 ? 0 : j;
  return {value(row, col), magnitude(row, col), error(row, col)};
}

double epsilon(ElementType type) { return format_of(lazuli::detail::computed_type(type)).epsilon; }

Element rounded(Element element, double steps, ElementType type) {
  const Format format = format_of(type);
  const double reach = element.magnitude + element.error;
  element.error += (steps * epsilon(type) + format.epsilon / 2) * reach + format.smallest;
  if (!(reach < format.largest)) {
    element.error = unbounded;
  }
  return element;
}

ElementType coarser(ElementType a, ElementType b) {
  return format_of(a).epsilon < format_of(b).epsilon ? b : a;
}

Exact::Exact(double literal) : Exact(as_scalar(constant(literal, 1, 1, unrounded))) {}

Exact::Exact(Kind kind, ElementType type, Members members)
    : kind_(kind), type_(type), members_(std::move(members)) {}

const Bounded& Exact::member(Index k) const { return *members_.at(kind_ == Kind::batch ? k : 0); }

bool Exact::is_zero_coefficient() const {
  return kind_ == Kind::scalar && member().magnitude(0, 0) == 0 && member().error(0, 0) == 0;
}

Exact array_of(Bounded member, ElementType type) {
  return {Exact::Kind::array, type, {std::make_shared<const Bounded>(std::move(member))}};
}

Exact as_scalar(const Exact& one_by_one) {
  return from_members(Exact::Kind::scalar, one_by_one.type(), 1,
                      [&](Index) { return one_by_one.member(); });
}

Exact retyped(const Exact& a, ElementType type) {
  return from_members(a.kind(), type, a.count(), [&](Index k) { return a.member(k); });
}

Exact each_member(const Exact& a, const std::function<Bounded(const Bounded&)>& function) {
  return from_members(a.kind(), a.type(), a.count(),
                      [&](Index k) { return function(a.member(k)); });
}

Exact each_member(const Exact& a, const Exact& b,
                  const std::function<Bounded(const Bounded&, const Bounded&)>& function) {
  const Exact& higher = a.kind() < b.kind() ? b : a;
  return from_members(higher.kind(), coarser(a.type(), b.type()), higher.count(),
                      [&](Index k) { return function(a.member(k), b.member(k)); });
}

Exact along(Axis axis, const Exact& a, const std::function<Exact(const Exact&)>& on_columns) {
  const Exact results = each_member(axis == lazuli::per_col ? a : a.t(), [&](const Bounded& x) {
    return on_columns(array_of(x, a.type())).member();
  });
  return axis == lazuli::per_col ? results : results.t();
}

Exact each_element(const Exact& a, const std::function<Element(const Element&)>& function) {
  return each_member(a, [&](const Bounded& x) {
    return Bounded::of(x.rows(), x.cols(), [&](Index i, Index j) { return function(x(i, j)); });
  });
}

}  // namespace exact
