#pragma once

#include <array>
#include <cstdint>

namespace lazuli::detail {

// clang-format off
// Each row has the columns of MethodEntry. The first two need no factorisation, and those from
// `eigh` on iterate.
#define LAZULI_METHODS(ROW)                                                              \
  /*  name,       function,   in words,       LAPACK's, multiply-adds for m and for n */ \
  ROW(diagonal,   "solve",    "division",     "",       0,                0)             \
  ROW(triangular, "solve",    "substitution", "",       0,                0)             \
  ROW(cholesky,   "chol",     "Cholesky",     "potrf",  0,                1.0 / 6)       \
  ROW(lu,         "lu",       "LU",           "getrf",  0,                1.0 / 3)       \
  ROW(qr,         "qr",       "QR",           "geqrf",  1,                -1.0 / 3)      \
  ROW(eigh,       "eigh",     "eigh",         "syevd",  0,                4.5)           \
  ROW(eigvalsh,   "eigvalsh", "eigh",         "syevd",  0,                2.0 / 3)       \
  ROW(svd,        "svd",      "SVD",          "gesvd",  3,                10)            \
  ROW(svdvals,    "svdvals",  "SVD",          "gesvd",  2,                -2.0 / 3)      \
  ROW(eig,        "eig",      "eig",          "geev",   0,                12.5)
// clang-format on

// How a matrix is solved or decomposed.
#define LAZULI_ENUMERATOR(name, ...) name,
enum class Method : std::uint8_t { LAZULI_METHODS(LAZULI_ENUMERATOR) };
#undef LAZULI_ENUMERATOR

struct MethodEntry {
  const char* function;  // that its errors name
  const char* in_words;
  const char* routine;
  // An m×n matrix with m >= n takes n²*(m*for_m + n*for_n) multiply-adds. These are LAPACK's
  // leading terms, and for the iterations Golub and Van Loan's estimates.
  double for_m;
  double for_n;
};

#define LAZULI_ENTRY(name, ...) MethodEntry{__VA_ARGS__},
inline constexpr std::array method_table{LAZULI_METHODS(LAZULI_ENTRY)};
#undef LAZULI_ENTRY

constexpr const MethodEntry& entry_of(Method method) {
  return method_table[static_cast<std::size_t>(method)];
}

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
