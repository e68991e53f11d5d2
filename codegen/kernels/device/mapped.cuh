// A matrix in any storage that an index map describes, and how a routine reads it.
#pragma once
#include "element.cuh"
#include "indexing.cuh"

namespace lazuli::detail::device {

enum class Use : unsigned char { none, plain, conjugated };
enum class OnDiagonal : unsigned char { like_the_rest, real, unit };

// What lies next to an element in band storage.
enum class Grain : unsigned char { columns, diagonals };

// A stored (i, j) off the diagonal serves as element (i, j), or turned as (j, i), or as both.
struct Reading {
  Use direct;
  Use turned;
  OnDiagonal diagonal;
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
  return used(read.direct != Use::none ? read.direct : read.turned, stored) * x;
}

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
