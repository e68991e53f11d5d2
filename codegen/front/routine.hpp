#pragma once

#include <lazuli/core/form.hpp>
#include <lazuli/core/method.hpp>

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace lazuli {

// An operation of a schedule or a plan, whoever provides it.
enum class Routine : std::uint8_t {
  copy,  // an array as it is
  geam,  // alpha*op(A) + beta*op(B)
  gemm,  // alpha*op(A)*op(B) + beta*C
  gemv,  // the same, where the result is a vector
  ger,   // the same, for a column times a row
  trmm,  // the same, with a trimat on either side of a matrix
  symm,  // the same, with a symmat or a hermat
  trmv,  // the same, with each of those three and a vector
  symv,
  hemv,
  tpmv,  // the same, with each packed, banded or sparse matrix, and any number of vectors
  spmv,
  hpmv,
  gbmv,
  tbmv,
  sbmv,
  hbmv,
  csrmv,
  syrk,    // a product that is symmetric or Hermitian, such as A*A.t(); only a plan finds it
  syr2k,   // the same, for A*B.t() + B*A.t()
  reduce,  // reductions, or a row times a column, with the elementwise work on both sides
  chain,   // three or more factors; the plan orders them by their shapes
  fft,     // any Fourier transform
  shift,   // fftshift and ifftshift, which a plan turns into passes
  conv,    // which a plan turns into transforms, or a product with a band
  fused,   // any other elementwise tree
  pack,    // a matrix to one triangle, packed or not
  unpack,  // a packed, banded or sparse matrix to a dense one
  stack,   // its pieces' routines write straight into the whole, so it is never a step
  solve,   // an inverse, or a product with one
  det,     // det and logdet, which a plan turns into a factorisation and a reduction
  chol,
  lu,
  qr,
  eigh,
  svd,
  batch,  // a product or a solve of each member; as a step, one kernel for work on members
  check,  // of a matrix's elements, and of how its factorisation went
};

std::ostream& operator<<(std::ostream& out, Routine routine);

namespace detail {

const char* name_of(Routine routine);

// Which routine a step stands for, and why our kernel runs it if the vendor has one too.
struct Label {
  Routine routine;
  std::string_view reason = {};

  bool operator==(const Label&) const = default;
};

constexpr Routine routine_of(Method method) {
  // clang-format off
  switch (method) {
    case Method::cholesky: return Routine::chol;
    case Method::lu:       return Routine::lu;
    case Method::qr:       return Routine::qr;
    case Method::eigh:     return Routine::eigh;
    case Method::svd:      return Routine::svd;
    default:               return Routine::solve;
  }
  // clang-format on
}

// Of a product with such a wrapper, whose result has this rank.
constexpr Routine routine_of(StorageKind kind, Rank rank) {
  using enum Routine;
  if (kind.scheme == StorageScheme::dense && rank == Rank::matrix) {
    return kind.mirrors() ? symm : trmm;
  }
  using ByFill = std::array<Routine, 4>;
  constexpr std::array by_scheme{ByFill{gemv, trmv, symv, hemv}, ByFill{gemv, tpmv, spmv, hpmv},
                                 ByFill{gbmv, tbmv, sbmv, hbmv}, ByFill{csrmv}};
  return by_scheme[static_cast<std::size_t>(kind.scheme)][static_cast<std::size_t>(kind.fill)];
}

}  // namespace detail
}  // namespace lazuli
