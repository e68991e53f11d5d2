// The wrappers, as the dense matrices that they stand for.
#include "bounded.hpp"

namespace exact {
namespace {

bool is_in(Triangle triangle, Index i, Index j) {
  return triangle == lazuli::upper ? i <= j : i >= j;
}

Exact matrix_of(const Exact& like, Index rows, Index cols,
                const std::function<Element(Index, Index)>& element) {
  return array_of(Bounded::of(rows, cols, element), like.type());
}

Exact mirrored(const Exact& a, const Exact& image, Triangle triangle) {
  return with_triangle(image, a, triangle, Diag::stored);
}

Exact unpacked(const Exact& packed, Triangle triangle) {
  const Bounded& x = packed.member();
  Index n = 0;
  while (n * (n + 1) / 2 < x.rows()) {
    ++n;
  }
  // The elements are asked for column by column, which is the order of packing.
  Index next = 0;
  return matrix_of(packed, n, n, [&](Index i, Index j) {
    return is_in(triangle, i, j) ? x(next++, 0) : Element{};
  });
}

Exact unbanded(const Exact& band, Triangle triangle) {
  const Index beside = band.member().rows() - 1;
  const Index n = band.member().cols();
  return triangle == lazuli::upper ? gbmat(band, n, 0, beside) : gbmat(band, n, beside, 0);
}

}  // namespace

Exact with_triangle(const Exact& old, const Exact& fresh, Triangle triangle, Diag diag) {
  return matrix_of(old, old.member().rows(), old.member().cols(), [&](Index i, Index j) {
    const bool is_fresh = is_in(triangle, i, j) && (i != j || diag == Diag::stored);
    return (is_fresh ? fresh : old).member()(i, j);
  });
}

Exact diagmat(const Exact& column) {
  const Bounded& x = column.member();
  return matrix_of(column, x.rows(), x.rows(),
                   [&](Index i, Index j) { return i == j ? x(i, 0) : Element{}; });
}

Exact symmat(const Exact& a, Triangle triangle) { return mirrored(a, a.t(), triangle); }

Exact hermat(const Exact& a, Triangle triangle) {
  const Exact both = mirrored(a, a.h(), triangle);
  return matrix_of(a, a.member().rows(), a.member().cols(), [&](Index i, Index j) {
    const Element x = both.member()(i, j);
    if (i != j) {
      return x;
    }
    // The magnitude of a stored element counts its imaginary part, which may be NaN here.
    const double magnitude = std::fmax(x.magnitude, std::abs(static_cast<double>(x.value.real())));
    return Element{x.value.real(), magnitude, x.error};
  });
}

Exact trimat(const Exact& a, Triangle triangle, Diag diag) {
  return along(lazuli::per_col, a, [&](const Exact& x) {
    const Exact identity = matrix_of(x, x.member().rows(), x.member().cols(), [](Index i, Index j) {
      return Element::exactly(i == j ? 1 : 0);
    });
    return with_triangle(identity, x, triangle, diag);
  });
}

Exact spmat(const Exact& packed, Triangle triangle) {
  return symmat(unpacked(packed, triangle), triangle);
}
Exact hpmat(const Exact& packed, Triangle triangle) {
  return hermat(unpacked(packed, triangle), triangle);
}
Exact tpmat(const Exact& packed, Triangle triangle, Diag diag) {
  return trimat(unpacked(packed, triangle), triangle, diag);
}

Exact sbmat(const Exact& band, Triangle triangle) {
  return symmat(unbanded(band, triangle), triangle);
}
Exact hbmat(const Exact& band, Triangle triangle) {
  return hermat(unbanded(band, triangle), triangle);
}
Exact tbmat(const Exact& band, Triangle triangle, Diag diag) {
  return trimat(unbanded(band, triangle), triangle, diag);
}

Exact gbmat(const Exact& band, Index rows, Index below, Index above) {
  return matrix_of(band, rows, band.member().cols(), [&](Index i, Index j) {
    return i - j <= below && j - i <= above ? band.member()(above + i - j, j) : Element{};
  });
}

Exact pack(const Exact& a, Triangle triangle) {
  std::vector<Element> kept;
  for (Index j = 0; j < a.member().cols(); ++j) {
    for (Index i = 0; i < a.member().rows(); ++i) {
      if (is_in(triangle, i, j)) {
        kept.push_back(a.member()(i, j));
      }
    }
  }
  return matrix_of(a, std::ssize(kept), 1, [&](Index i, Index) { return kept[i]; });
}

}  // namespace exact
