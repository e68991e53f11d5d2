#include "wrappers.hpp"

namespace support {
namespace {

constexpr Wide unused(not_a_number, not_a_number);

}  // namespace

Reference banded(const Reference& a, Index below, Index above) {
  return Reference::NullaryExpr(a.rows(), a.cols(), [&](Index i, Index j) {
    return i - j <= below && j - i <= above ? a(i, j) : Wide(0);
  });
}

Reference band_storage(const Reference& a, Index below, Index above) {
  return Reference::NullaryExpr(below + 1 + above, a.cols(), [&](Index diagonal, Index j) {
    const Index i = j - above + diagonal;
    return 0 <= i && i < a.rows() ? a(i, j) : unused;
  });
}

Half::Half(const Reference& a, Kind kind, lazuli::Triangle triangle, Index diagonals) : dense(a) {
  const Index n = a.rows();
  const bool is_upper = triangle == lazuli::upper;
  whole = banded(a, is_upper ? 0 : diagonals, is_upper ? diagonals : 0);
  packed.resize(n * (n + 1) / 2, 1);
  Index next = 0;
  for (Index j = 0; j < n; ++j) {
    if (kind == Kind::unit) {
      whole(j, j) = 1;
      dense(j, j) = unused;
    } else if (kind == Kind::hermitian) {
      whole(j, j).imag(0);
      dense(j, j).imag(not_a_number);
    }
    for (Index i = 0; i < n; ++i) {
      if (i == j || (i < j) == is_upper) {
        packed(next++) = dense(i, j);
        continue;
      }
      dense(i, j) = unused;
      if (kind >= Kind::symmetric) {
        whole(i, j) = kind == Kind::hermitian ? std::conj(whole(j, i)) : whole(j, i);
      }
    }
  }
  if (diagonals < 1 << 30) {
    band = band_storage(dense, is_upper ? 0 : diagonals, is_upper ? diagonals : 0);
  }
}

bool are_alike(const Reference& actual, const Reference& expected) {
  const auto marked = [](const Reference& a) -> Reference {
    return a.unaryExpr([](Wide x) { return std::isnan(x.real()) ? Wide(1e30) : x; });
  };
  return agree(marked(actual), marked(expected));
}

}  // namespace support
