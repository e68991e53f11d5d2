#pragma once

#include <lazuli/codegen/front/operations.hpp>
#include <lazuli/core/form.hpp>
#include <lazuli/core/method.hpp>

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace lazuli {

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
    case Method::eigh:
    case Method::eigvalsh: return Routine::eigh;
    case Method::svd:
    case Method::svdvals:  return Routine::svd;
    case Method::eig:      return Routine::eig;
    case Method::diagonal:
    case Method::triangular: break;
  }
  // clang-format on
  return Routine::solve;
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
