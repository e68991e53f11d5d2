// LAPACKE with C++'s complex types, and the families of its routines that lazuli calls.
#pragma once

#include <lazuli/codegen/cpu/native.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/text.hpp>

#include <boost/container/small_vector.hpp>

#include <complex>

#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
#include <lapacke.h>

namespace lazuli::detail::cpu_backend::lapack {

// The _work forms neither allocate nor search their input for NaN.
#define LAZULI_FAMILY(real_name, complex_name)                                                     \
  inline constexpr std::tuple real_name{                                                           \
      &LAPACKE_s##real_name##_work, &LAPACKE_d##real_name##_work, &LAPACKE_c##complex_name##_work, \
      &LAPACKE_z##complex_name##_work};
LAZULI_FAMILY(potrf, potrf)
LAZULI_FAMILY(potrs, potrs)
LAZULI_FAMILY(getrf, getrf)
LAZULI_FAMILY(getrs, getrs)
LAZULI_FAMILY(pbtrf, pbtrf)
LAZULI_FAMILY(pbtrs, pbtrs)
LAZULI_FAMILY(gbtrf, gbtrf)
LAZULI_FAMILY(gbtrs, gbtrs)
LAZULI_FAMILY(gttrf, gttrf)
LAZULI_FAMILY(gttrs, gttrs)
LAZULI_FAMILY(geqrf, geqrf)
LAZULI_FAMILY(orgqr, ungqr)
LAZULI_FAMILY(ormqr, unmqr)
LAZULI_FAMILY(syevd, heevd)
LAZULI_FAMILY(gesdd, gesdd)
LAZULI_FAMILY(geev, geev)
#undef LAZULI_FAMILY

inline char letter_of(Op op) { return std::string_view("NTC")[static_cast<std::size_t>(op)]; }

// A plan keeps row swaps as Index, and LAPACK as int.
using Swaps = boost::container::small_vector<lapack_int, 64>;

inline Swaps swaps_from(const Index* kept, Index n) {
  Swaps swaps(static_cast<std::size_t>(n));
  std::transform(kept, kept + n, swaps.begin(), narrowed);
  return swaps;
}

// The unblocked form of potrf, which has no C interface.
template <class T>
int potf2(int n, T* a, int ld) {
  int info = 0;
  if constexpr (std::same_as<T, float>) {
    LAPACK_spotf2("L", &n, a, &ld, &info);
  } else if constexpr (std::same_as<T, double>) {
    LAPACK_dpotf2("L", &n, a, &ld, &info);
  } else if constexpr (std::same_as<T, std::complex<float>>) {
    LAPACK_cpotf2("L", &n, a, &ld, &info);
  } else {
    LAPACK_zpotf2("L", &n, a, &ld, &info);
  }
  return info;
}

// OpenBLAS goes on past a pivot that an overflow has made NaN, and leaves Cholesky's `info` at 0.
template <class T>
int with_failed_pivot(int info, Index n, const T* diagonal, Index stride) {
  for (int k = 0; k < n && info == 0; ++k) {
    info = std::isfinite(std::real(diagonal[k * stride])) ? 0 : k + 1;
  }
  return info;
}

// Factorises the lower triangle, and returns LAPACK's `info`.
template <class T>
int cholesky(int n, T* a, int ld) {
  // OpenBLAS's potrf starts its threads long before they pay.
  constexpr int largest_unblocked = 128;
  const int info = n <= largest_unblocked ? potf2(n, a, ld)
                                          : routine_for<T>(potrf)(LAPACK_COL_MAJOR, 'L', n, a, ld);
  return with_failed_pivot(info, n, a, Index{ld} + 1);
}

// For a routine whose `info` tells only of bad arguments.
inline void check(int info, const char* routine) {
  if (info != 0) {
    throw Error(text('[', routine, "] internal error: LAPACK refused argument ", -info));
  }
}

}  // namespace lazuli::detail::cpu_backend::lapack
