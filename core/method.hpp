#pragma once

#include <cstdint>

namespace lazuli::detail {

// How a matrix is solved or decomposed. The first two need no factorisation, and those from `eigh`
// on iterate.
enum class Method : std::uint8_t {
  diagonal,
  triangular,
  cholesky,
  lu,
  qr,
  eigh,
  eigvalsh,
  svd,
  svdvals,
  eig,
};

constexpr bool finds_hermitian_spectrum(Method method) {
  return method == Method::eigh || method == Method::eigvalsh;
}

constexpr bool finds_singular_values(Method method) {
  return method == Method::svd || method == Method::svdvals;
}

constexpr bool leaves_factors_in_place(Method method) { return method <= Method::eigh; }

constexpr bool reads_lower_triangle(Method method) {
  return method == Method::cholesky || finds_hermitian_spectrum(method);
}

}  // namespace lazuli::detail
