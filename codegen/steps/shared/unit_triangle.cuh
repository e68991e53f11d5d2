// The substitution that carries rounding errors to a pivot, on either device.
#pragma once

#include <lazuli/codegen/element/reducers.cuh>

namespace lazuli::detail::device {

// Within a factor of √2 of the magnitude, and much cheaper.
template <class T>
LAZULI_SHARED auto rough_size(T a) {
  if constexpr (is_same<T, decltype(real(a))>) {
    return fabs(a);
  } else {
    return fabs(real(a)) + fabs(imag(a));
  }
}

// One row of a substitution: what is left of its right side, and the sizes of its terms.
template <class T>
struct SolvedRow {
  using R = decltype(real(T{}));

  T rest;
  Norm<R> squares;
  R largest;

  LAZULI_SHARED static SolvedRow merge(const SolvedRow& a, const SolvedRow& b) {
    return {a.rest + b.rest, Norm<R>::merge(a.squares, b.squares), greater(a.largest, b.largest)};
  }

  LAZULI_SHARED void subtract(T term) {
    *this = merge(*this, {-term, Norm<R>::of(term), rough_size(term)});
  }
};

// An upper triangular factor, or the transpose of a lower one, whose columns are scaled to give it
// a unit diagonal.
template <class T>
struct UnitTriangle {
  const T* factors;
  Index down;
  Index across;
  bool is_unit;  // already, so that its diagonal is not stored

  [[nodiscard]] LAZULI_SHARED T stored(Index i, Index j) const {
    return factors[i * down + j * across];
  }

  [[nodiscard]] LAZULI_SHARED T scale(Index j) const {
    return is_unit ? T{1} : T{1} / stored(j, j);
  }

  // Solves for column k of the inverse, and keeps the sizes of each row's terms. Every thread
  // solves the small blocks on the diagonal, so that the team seldom waits.
  template <class Team>
  // NOLINTNEXTLINE(readability-function-cognitive-complexity): its arrays have to stay registers
  LAZULI_SHARED void substitute(Index k, SolvedRow<T>* rows, Team team) const {
    constexpr Index width = 8;
    for (Index i = team.rank(); i <= k; i += team.size()) {
      rows[i] = {Convert<T>::from(i == k), {}, 0};
    }
    for (Index left = k + 1 - width; left > -width; left -= width) {
      team.wait();
      // NOLINTBEGIN(modernize-avoid-c-arrays): kernels include no library
      T x[width] = {};
      T scales[width] = {};
      const auto element = [&](Index i, Index j) { return stored(i, left + j) * scales[j]; };
      // NOLINTEND(modernize-avoid-c-arrays)
      for (Index i = width - 1; i >= 0 && left + i >= 0; --i) {
        scales[i] = scale(left + i);
        x[i] = rows[left + i].rest;
        for (Index j = i + 1; j < width; ++j) {
          x[i] = x[i] - element(left + i, j) * x[j];
        }
      }
      team.wait();
      for (Index i = team.rank(); i < left + width; i += team.size()) {
        SolvedRow<T> row = rows[i];
        for (Index j = greater(i - left, Index{0}); j < width; ++j) {
          row.subtract(left + j == i ? x[j] : element(i, j) * x[j]);
        }
        row.rest = i < left ? row.rest : x[i - left];
        rows[i] = row;
      }
    }
    team.wait();
  }
};

}  // namespace lazuli::detail::device
