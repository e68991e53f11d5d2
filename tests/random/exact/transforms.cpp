// Transforms by their definitions. A fast one spreads its error over the whole signal.
#include "bounded.hpp"

#include <cmath>
#include <numbers>

namespace exact {
namespace {

// The relative L2 error that docs/transforms.md promises.
double transform_error(Index size, ElementType type) {
  return 4 * epsilon(type) * std::log2(2 * static_cast<double>(size));
}

Exact dft_of_columns(const Exact& a) {
  const Bounded& x = a.member();
  const Index n = x.rows();
  std::vector<Wide> roots;
  roots.reserve(n);
  for (Index k = 0; k < n; ++k) {
    roots.push_back(std::polar(1.0L, -2 * std::numbers::pi_v<long double> * k / n));
  }
  const Values waves =
      Values::NullaryExpr(n, n, [&](Index i, Index j) { return roots[i * j % n]; });
  const Values spectra = waves * x.value;
  const Bounds error = x.error.colwise().sum() +
                       transform_error(n, a.type()) * std::sqrt(n) * x.magnitude.colwise().norm();
  const auto element = [&](Index i, Index j) {
    Element bin = Element::exactly(spectra(i, j));
    bin.error = error(0, j);
    return rounded(bin, 0, a.type());
  };
  return array_of(Bounded::of(n, x.cols(), element), a.type());
}

Exact with_rows(const Exact& a, Index rows) {
  const Index cols = a.member().cols();
  return vstack(a, constant(0, rows, cols, unrounded)).block(0, 0, rows, cols);
}

}  // namespace

Exact dft(const Exact& a, Axis axis) { return along(axis, a, dft_of_columns); }

Exact dft(const Exact& a, Index size, Axis axis) {
  return along(axis, a, [&](const Exact& x) { return dft(with_rows(x, size)); });
}

Exact idft(const Exact& a, Axis axis) {
  return along(axis, a, [](const Exact& x) {
    return conj(dft(conj(x))) / static_cast<double>(x.member().rows());
  });
}

Exact rdft(const Exact& a, Axis axis) {
  return along(axis, a,
               [](const Exact& x) { return with_rows(dft(x), x.member().rows() / 2 + 1); });
}

Exact irdft(const Exact& bins, Index size, Axis axis) {
  return along(axis, bins, [&](const Exact& half) {
    const Bounded& x = half.member();
    const Exact mirror = conj(half);
    const auto element = [&](Index i, Index j) {
      return i < x.rows() ? x(i, j) : mirror.member()(size - i, j);
    };
    return real(idft(array_of(Bounded::of(size, x.cols(), element), half.type())));
  });
}

Exact dft2(const Exact& a) { return dft(dft(a), lazuli::per_row); }
Exact idft2(const Exact& a) { return idft(idft(a), lazuli::per_row); }

Exact conv(const Exact& x, const Exact& h) {
  const Bounded& signal = x.member();
  const Bounded& taps = h.member();
  const Index size = signal.rows() + taps.rows() - 1;
  const auto shifted = [&](Index i, Index j) {
    return i >= j && i - j < signal.rows() ? signal(i - j, 0) : Element{};
  };
  const Exact direct = array_of(Bounded::of(size, taps.rows(), shifted), x.type()) * h;
  const double spread =
      transform_error(size, direct.type()) * (signal.magnitude.norm() * taps.magnitude.sum() +
                                              signal.magnitude.sum() * taps.magnitude.norm());
  return each_element(
      direct, [&](const Element& y) { return Element{y.value, y.magnitude, y.error + spread}; });
}

}  // namespace exact
