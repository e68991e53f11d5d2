// Well-conditioned matrices, and LAPACK's measures of a solver's error. Its pass mark is 30.
#pragma once

#include "reference.hpp"

namespace support {

inline constexpr long double pass_mark = 30;

// These are exact in float. The first needs row swaps, and may be tall or wide.
Reference well_conditioned(Index rows, Index cols, bool is_complex);
Reference positive_definite(Index order, bool is_complex);

template <class T>
Reference general(Index rows, Index cols) {
  return well_conditioned(rows, cols, lazuli::detail::is_complex_v<T>);
}
template <class T>
Reference definite(Index order) {
  return positive_definite(order, lazuli::detail::is_complex_v<T>);
}
template <class T>
Reference fractions(Index rows, Index cols) {
  return random_reference<T>(rows, cols, Data::fractions);
}

template <class T>
lazuli::Matrix<T> matrix_of(const Reference& value, lazuli::Layout layout = lazuli::col_major);

Reference triangle_of(const Reference& a, lazuli::Triangle triangle,
                      lazuli::Diag diag = lazuli::Diag::stored);
// The pseudo-inverse, if it is tall.
Reference inverse_of(const Reference& a);
Wide determinant_of(const Reference& a);
long double one_norm(const Reference& a);

// |actual - expected|/(|expected| eps). NaN never passes.
template <class T>
long double error_ratio(const Reference& actual, const Reference& expected) {
  REQUIRE((actual.rows() == expected.rows() && actual.cols() == expected.cols()));
  return one_norm(actual - expected) / (one_norm(expected) * epsilon<T> / 2);
}

template <lazuli::Expression E>
long double error_ratio(const E& actual, const Reference& expected) {
  return error_ratio<typename E::value_type>(reference_of(actual), expected);
}

// As LAPACK's tests do, these two allow for the size. Only zeros rebuild zeros.
template <class T>
long double rebuilding_ratio(const Reference& product, const Reference& a) {
  const auto size = static_cast<long double>(a.rows());
  return one_norm(product - a) == 0 ? 0 : error_ratio<T>(product, a) / size;
}

template <class T>
long double orthogonality_ratio(const Reference& q) {
  return error_ratio<T>(q.adjoint() * q, Reference::Identity(q.cols(), q.cols())) /
         static_cast<long double>(q.rows());
}

// |b - a*x|/(|a| |x| eps)
template <lazuli::Expression E>
long double residual_ratio(const Reference& a, const E& solution, const Reference& b) {
  const Reference x = reference_of(solution);
  return one_norm(b - a * x) / (one_norm(a) * one_norm(x) * epsilon<typename E::value_type> / 2);
}

}  // namespace support
