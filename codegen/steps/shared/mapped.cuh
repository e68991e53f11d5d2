// A matrix in any storage that an index map describes, and how a routine reads it.
#pragma once
#include <lazuli/codegen/element/element.cuh>
#include <lazuli/codegen/steps/shared/indexing.cuh>

namespace lazuli::detail::device {

enum class Use : unsigned char { none, plain, conjugated };
enum class OnDiagonal : unsigned char { like_the_rest, real, unit };

// What lies next to an element in band storage. A convolution's band stores one column for all.
enum class BandLayout : unsigned char { columns, diagonals, one_column };

// A stored (i, j) off the diagonal serves as element (i, j), or transposed as (j, i), or as both.
struct Reading {
  Use direct;
  Use transposed;
  OnDiagonal diagonal;

  bool operator==(const Reading&) const = default;
};

template <class T>
LAZULI_SHARED T used(Use use, T stored) {
  return use == Use::conjugated ? conj(stored) : stored;
}

// The diagonal element times x.
template <class T>
LAZULI_SHARED T diagonal_term(Reading read, T stored, T x) {
  if (read.diagonal == OnDiagonal::unit) {
    return x;
  }
  if (read.diagonal == OnDiagonal::real) {
    return real(stored) * x;
  }
  return used(read.direct != Use::none ? read.direct : read.transposed, stored) * x;
}

// Element (i, j) of the matrix that a storage stands for. `stored` gives 0 where it has nothing.
template <class Stored>
LAZULI_SHARED auto element_of(Reading read, const Stored& stored, Index i, Index j) {
  using T = decltype(stored(i, j));
  if (i == j && read.diagonal != OnDiagonal::like_the_rest) {
    return read.diagonal == OnDiagonal::unit ? T{1} : T{real(stored(i, i))};
  }
  if (read.direct == Use::none) {
    return used(read.transposed, stored(j, i));
  }
  const T own = used(read.direct, stored(i, j));
  return read.transposed == Use::none || i == j ? own
                                                : T(own + used(read.transposed, stored(j, i)));
}

// A Mapped or a Csr, with all that it stands for.
template <Reading Read, class Matrix>
struct Unfolded {
  Matrix stored;

  [[nodiscard]] LAZULI_SHARED auto or_zero(Index row, Index col) const {
    return element_of(Read, [&](Index i, Index j) { return stored.or_zero(i, j); }, row, col);
  }
};

template <class T>
struct Mapped {
  const T* origin;
  IndexMap map;
  Band band;

  LAZULI_SHARED const T& operator()(Index i, Index j) const { return origin[map(i, j)]; }
  [[nodiscard]] LAZULI_SHARED T or_zero(Index i, Index j) const {
    return band.holds(i, j) ? (*this)(i, j) : T{};
  }
};

}  // namespace lazuli::detail::device
