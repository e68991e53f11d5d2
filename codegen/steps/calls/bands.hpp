// The calls that factorise and solve a square band in band storage, in LAPACK's terms.
#pragma once

#include <lazuli/codegen/steps/calls/blas.hpp>
#include <lazuli/core/method.hpp>

namespace lazuli::detail {

// Factors with a row for each diagonal, as a band has. U has `below` more diagonals than the
// matrix.
struct BandFactors {
  Method method;  // Cholesky or LU
  Index below;
  Index above;  // of the matrix, and 0 for Cholesky
  ArrayRef storage;

  // LAPACK has faster routines for these, which need each diagonal to lie along memory.
  [[nodiscard]] bool is_tridiagonal() const {
    return below == 1 && above == 1 && storage.layout() == row_major;
  }
  [[nodiscard]] Index order() const { return storage.shape().cols; }
  [[nodiscard]] Index above_in_factors() const { return method == Method::lu ? below + above : 0; }
};

// pbtrf (lower), gbtrf or gttrf, with all that Factorise and TestPivots find of a dense matrix.
struct FactoriseBand {
  static constexpr OnGpu on_gpu = OnGpu::never;

  ArrayRef diagonals;  // the matrix, with a row for each
  BandFactors factors;
  ArrayRef non_finite;
  ArrayRef info;
  ArrayRef dependent;
  ArrayRef scratch;
  std::optional<ArrayRef> swaps = {};
  std::optional<ArrayRef> row_scales = {};

  [[nodiscard]] Accesses accesses() const {
    return {
        those_present({factors.storage, non_finite, info, dependent, scratch, swaps, row_scales}),
        {diagonals}};
  }
  [[nodiscard]] Index flops() const {
    const Index across =
        factors.method == Method::lu ? factors.above_in_factors() : (factors.below + 1) / 2;
    return multiply_adds(diagonals.type, factors.order() * factors.below * across);
  }
  [[nodiscard]] std::string provider(Target /*target*/) const {
    const char* by_lu = factors.is_tridiagonal() ? "gttrf" : "gbtrf";
    return lapacke_name(diagonals.type, factors.method == Method::lu ? by_lu : "pbtrf");
  }
};

// B = inv(op(A))*B, from the LU factors of a band.
struct SolveBand {
  static constexpr OnGpu on_gpu = OnGpu::never;

  BandFactors factors;
  Op op;
  ArrayRef swaps;
  BlasMatrix b;

  [[nodiscard]] Accesses accesses() const { return {{b.array}, {factors.storage, swaps}, true}; }
  [[nodiscard]] Index flops() const {
    return multiply_adds(b.array.type, factors.storage.shape().size() * b.array.shape().cols);
  }
  [[nodiscard]] std::string provider(Target /*target*/) const {
    return lapacke_name(b.array.type, factors.is_tridiagonal() ? "gttrs" : "gbtrs");
  }
};

}  // namespace lazuli::detail
