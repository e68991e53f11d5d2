// Matrices whose spectra are known, of the kinds on which LAPACK tests itself.
#pragma once

#include "systems.hpp"

namespace support {

// Orthonormal columns.
Reference orthonormal(Index rows, Index cols, bool is_complex);

// Each descends from 1: graded down to `least`, with one value there, with all but one there, and
// with all the same.
std::vector<std::vector<long double>> spectra_down_to(long double least, Index count);

Reference column_of(const std::vector<long double>& values);
Reference diagonal_of(const Reference& column);

// U*diag(values)*V.h(), rounded to T.
template <class T>
Reference with_singular_values(const std::vector<long double>& values, Index rows, Index cols) {
  constexpr bool is_complex = lazuli::detail::is_complex_v<T>;
  const Index k = std::ssize(values);
  return reference_of(
      matrix_of<T>(orthonormal(rows, k, is_complex) * diagonal_of(column_of(values)) *
                   orthonormal(cols, k, is_complex).adjoint()));
}

// LAPACK's three ratios: the factors rebuild the matrix, and U and V are orthonormal.
template <class T>
void check_svd_ratios(const lazuli::Svd<T>& factors, const Reference& a) {
  const Reference u = reference_of(factors.U);
  const Reference s = diagonal_of(reference_of(factors.s));
  const Reference v = reference_of(factors.V);
  CHECK(rebuilding_ratio<T>(u * s * v.adjoint(), a) < pass_mark);
  CHECK(orthogonality_ratio<T>(u) < pass_mark);
  CHECK(orthogonality_ratio<T>(v) < pass_mark);
}

// Powers of two: 1, and one near each end of T's range.
template <class T>
std::array<long double, 3> scales_of() {
  using Limits = std::numeric_limits<lazuli::detail::Real<T>>;
  return {1, Limits::min() / epsilon<T>, std::ldexp(1.0L, Limits::max_exponent - 2)};
}

}  // namespace support
