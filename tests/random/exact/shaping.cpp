// Parts, stacks and generators, which only move elements about.
#include "bounded.hpp"

namespace exact {
namespace {

Exact rotated(const Exact& a, Index down, Index right) {
  return each_member(a, [&](const Bounded& x) {
    return Bounded::of(x.rows(), x.cols(), [&](Index i, Index j) {
      return x((i + x.rows() - down) % x.rows(), (j + x.cols() - right) % x.cols());
    });
  });
}

}  // namespace

Exact Exact::t() const {
  return each_member(*this, [](const Bounded& x) {
    return Bounded::of(x.cols(), x.rows(), [&](Index i, Index j) { return x(j, i); });
  });
}

Exact Exact::h() const { return conj(t()); }

Exact Exact::block(Index i, Index j, Index rows, Index cols) const {
  return each_member(*this, [&](const Bounded& x) {
    return Bounded::of(rows, cols, [&](Index row, Index col) { return x(i + row, j + col); });
  });
}

Exact Exact::row(Index i) const { return block(i, 0, 1, member().cols()); }
Exact Exact::col(Index j) const { return block(0, j, member().rows(), 1); }
Exact Exact::segment(Index first, Index size) const { return block(first, 0, size, 1); }

Exact Exact::diag() const {
  return each_member(*this, [](const Bounded& x) {
    return Bounded::of(std::min(x.rows(), x.cols()), 1, [&](Index i, Index) { return x(i, i); });
  });
}

Exact Exact::reversed() const {
  return each_member(*this, [](const Bounded& x) {
    return Bounded::of(x.rows(), x.cols(),
                       [&](Index i, Index j) { return x(x.rows() - 1 - i, x.cols() - 1 - j); });
  });
}

Exact flipud(const Exact& a) {
  return each_member(a, [](const Bounded& x) {
    return Bounded::of(x.rows(), x.cols(),
                       [&](Index i, Index j) { return x(x.rows() - 1 - i, j); });
  });
}

Exact fliplr(const Exact& a) { return flipud(a.t()).t(); }

Exact constant(double value, Index rows, Index cols, ElementType type) {
  return array_of(Bounded::of(rows, cols, [&](Index, Index) { return Element::exactly(value); }),
                  type);
}

Exact linspace(double first, double last, Index size, ElementType type) {
  const auto element = [&](Index i, Index /*j*/) {
    const long double along = static_cast<long double>(i) / std::max<Index>(size - 1, 1);
    return rounded({first + along * (last - first), std::abs(first) + std::abs(last)}, 2, type);
  };
  return array_of(Bounded::of(size, 1, element), type);
}

Exact each_row(const Exact& column) { return column.t(); }
Exact each_col(const Exact& column) { return column; }
Exact eval(const Exact& a) { return cast(a, a.type()); }

Exact reshape(const Exact& a, Index rows, Index cols) {
  return each_member(a, [&](const Bounded& x) {
    return Bounded{x.value.reshaped(rows, cols), x.magnitude.reshaped(rows, cols),
                   x.error.reshaped(rows, cols)};
  });
}

Exact vstack(const Exact& a, const Exact& b) {
  return each_member(a, b, [](const Bounded& top, const Bounded& bottom) {
    return Bounded::of(top.rows() + bottom.rows(), top.cols(), [&](Index i, Index j) {
      return i < top.rows() ? top(i, j) : bottom(i - top.rows(), j);
    });
  });
}

Exact hstack(const Exact& a, const Exact& b) { return vstack(a.t(), b.t()).t(); }

Exact fftshift(const Exact& a) { return rotated(a, a.member().rows() / 2, a.member().cols() / 2); }

Exact ifftshift(const Exact& a) {
  return rotated(a, (a.member().rows() + 1) / 2, (a.member().cols() + 1) / 2);
}

}  // namespace exact
