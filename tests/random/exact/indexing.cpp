// Indices, shifts, and the sums that they make.
#include "bounded.hpp"

#include <cmath>

namespace exact {
namespace {

Index position(const Exact& indices, Index k) {
  return static_cast<Index>(indices.member()(k, 0).value.real());
}

// Walks back into the line a step at a time, or gives -1.
Index inside(Index i, Index n, Edge edge) {
  while (edge != Edge::zero && (i < 0 || i >= n)) {
    if (edge == Edge::nearest || n == 1) {
      i = i < 0 ? 0 : n - 1;
    } else if (edge == Edge::mirror) {
      i = i < 0 ? -i : 2 * (n - 1) - i;
    } else {
      i += i < 0 ? n : -n;
    }
  }
  return i < n ? i : -1;
}

// The result is larger by so many rows and columns.
Exact moved(const Exact& a, Index down, Index right, Index more_rows, Index more_cols, Edge edge) {
  return each_member(a, [&](const Bounded& x) {
    return Bounded::of(x.rows() + more_rows, x.cols() + more_cols, [&](Index i, Index j) {
      const Index row = inside(i - down, x.rows(), edge);
      const Index col = inside(j - right, x.cols(), edge);
      return row < 0 || col < 0 ? Element{} : x(row, col);
    });
  });
}

// Each element becomes a block.
Exact stretched(const Exact& a, Index down, Index across) {
  const Bounded& x = a.member();
  return array_of(Bounded::of(x.rows() * down, x.cols() * across,
                              [&](Index i, Index j) { return x(i / down, j / across); }),
                  a.type());
}

// Calls put(place, k) for each index in turn.
template <class Put>
void scatter(const Exact& indices, const Put& put) {
  for (Index k = 0; k < indices.member().rows(); ++k) {
    put(position(indices, k), k);
  }
}

}  // namespace

Exact Exact::rows(const Exact& indices) const {
  return each_member(*this, [&](const Bounded& x) {
    return Bounded::of(indices.member().rows(), x.cols(),
                       [&](Index i, Index j) { return x(position(indices, i), j); });
  });
}

Exact Exact::cols(const Exact& indices) const { return t().rows(indices).t(); }

Exact Exact::operator[](const Exact& indices) const {
  if (kind_ != Kind::batch) {
    return rows(indices);
  }
  Members picked;
  scatter(indices, [&](Index place, Index /*k*/) { picked.push_back(members_.at(place)); });
  return {kind_, type_, picked};
}

Exact take_along(const Exact& a, const Exact& indices, Axis axis) {
  const Exact lines = axis == lazuli::per_row ? a : a.t();
  const auto element = [&](Index i, Index /*j*/) {
    return lines.member()(i, position(indices, i));
  };
  return array_of(Bounded::of(indices.member().rows(), 1, element), a.type());
}

Exact with_rows(const Exact& old, const Exact& indices, const Exact& fresh, Scattered how) {
  return each_member(old, fresh, [&](const Bounded& before, const Bounded& terms) {
    Bounded after = before;
    const double keeps = how == Scattered::added ? 1 : 0;
    scatter(indices, [&](Index place, Index k) {
      for (Index j = 0; j < after.cols(); ++j) {
        const Element was = keeps == 0 ? Element{} : after(place, j);
        const Element term = terms(k, j);
        const Element sum = rounded(
            {was.value + term.value, was.magnitude + term.magnitude, was.error + term.error}, keeps,
            old.type());
        after.value(place, j) = sum.value;
        after.magnitude(place, j) = sum.magnitude;
        after.error(place, j) = sum.error;
      }
    });
    return after;
  });
}

Exact sum_by(const Exact& terms, const Exact& labels, Index bins) {
  return with_rows(constant(0, bins, terms.member().cols(), terms.type()), labels, terms,
                   Scattered::added);
}

Exact bincount(const Exact& labels, Index bins) {
  return sum_by(ones<Index>(labels.member().rows()), labels, bins);
}

Exact shift(const Exact& a, Index down, Index right, Edge edge) {
  return moved(a, down, right, 0, 0, edge);
}
Exact shift(const Exact& column, Index down, Edge edge) { return shift(column, down, 0, edge); }
Exact roll(const Exact& a, Index down, Index right) { return shift(a, down, right, Edge::wrap); }

Exact pad(const Exact& a, Index top, Index bottom, Index left, Index right, Edge edge) {
  return moved(a, top, left, top + bottom, left + right, edge);
}

Exact repmat(const Exact& a, Index down, Index across) {
  return each_member(a, [&](const Bounded& x) {
    return Bounded::of(x.rows() * down, x.cols() * across,
                       [&](Index i, Index j) { return x(i % x.rows(), j % x.cols()); });
  });
}

Exact kron(const Exact& a, const Exact& b) {
  return stretched(a, b.member().rows(), b.member().cols()) %
         repmat(b, a.member().rows(), a.member().cols());
}

Exact sqdist(const Exact& x, const Exact& y) {
  const Exact differences = repmat(x, y.member().rows(), 1) - stretched(y, x.member().rows(), 1);
  return reshape(sum(pow(abs(differences), 2), lazuli::per_row), x.member().rows(),
                 y.member().rows());
}

Exact conv2(const Exact& a, const Exact& h, lazuli::Conv /*same*/) {
  const Bounded& signal = a.member();
  const Bounded& taps = h.member();
  Exact sums = constant(0, signal.rows(), signal.cols(), a.type());
  for (Index q = 0; q < taps.cols(); ++q) {
    for (Index p = 0; p < taps.rows(); ++p) {
      sums = sums + shift(a, p - (taps.rows() - 1) / 2, q - (taps.cols() - 1) / 2, Edge::zero) %
                        h.block(p, q, 1, 1);
    }
  }
  // Transforms spread their error over the whole matrix.
  const double spread =
      8 * epsilon(sums.type()) *
      std::log2(static_cast<double>(4 * signal.value.size() * taps.value.size() + 2)) *
      signal.magnitude.norm() * taps.magnitude.sum();
  return each_element(sums, [&](const Element& y) {
    return Element{y.value, y.magnitude, y.error + (taps.value.size() > 81 ? spread : 0)};
  });
}

Exact each_member(const Exact& column) {
  Exact::Members members;
  for (Index k = 0; k < column.member().rows(); ++k) {
    members.push_back(std::make_shared<const Bounded>(column.row(k).member()));
  }
  return {Exact::Kind::batch, column.type(), members};
}

Exact sum(const Exact& batch, lazuli::AcrossMembers /*axis*/) {
  Exact total = array_of(batch.member(0), batch.type());
  for (Index k = 1; k < batch.count(); ++k) {
    total = total + array_of(batch.member(k), batch.type());
  }
  return total;
}

}  // namespace exact
