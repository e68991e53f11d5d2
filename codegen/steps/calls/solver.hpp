// The calls that factorise, solve and check, in LAPACK's terms. A `workspace` is a temporary that
// the back end sizes.
#pragma once

#include <lazuli/codegen/steps/calls/blas.hpp>
#include <lazuli/codegen/steps/shared/pivots.cuh>
#include <lazuli/core/failure.hpp>

namespace lazuli::detail {

// potrf (lower), getrf, geqrf, syevd (lower), gesvd (thin, with m >= n) or geev. It overwrites A.
struct Factorise {
  static constexpr OnGpu on_gpu = OnGpu::both;

  Method method;
  ElementType type;
  Index m;
  Index n;
  BlasMatrix a;
  ArrayRef info;  // an int
  Address workspace;
  // The swaps (Index, from 1), the reflectors' scales or the values.
  std::optional<ArrayRef> vector = {};
  std::optional<ArrayRef> u = {};  // gesvd's two are tight, and so are geev's vectors
  std::optional<ArrayRef> v_adjoint = {};
  // Before getrf, the rows are divided by powers of two. This tight n×2 array gets them in the
  // order of A's rows, and in that of the factors'.
  std::optional<ArrayRef> row_scales = {};
  // If it is set, the call first counts A's non-finite elements into this Index, and clears them.
  std::optional<ArrayRef> non_finite = {};
  // On a GPU, the arrays may be tight batches, with an int of `info` for each member. LU then has
  // pointers to the members, and its swaps are ints.
  std::optional<ArrayRef> pointers = {};

  [[nodiscard]] Index count() const { return a.array.shape().count; }
  // The call for so many members of its batch.
  [[nodiscard]] Factorise members(Index first, Index how_many) const;
  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const {
    return count() * std::llround(flops_of(method, type, {m, n}));
  }
  [[nodiscard]] std::string provider(Target target) const;
};

// Writes the Index that device::PivotTest finds in the factors of an m×n matrix.
struct TestPivots {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  device::Factored how;
  ElementType type;
  Index m;
  Index n;
  BlasMatrix factors;
  std::optional<ArrayRef> diagonal;
  Index depth;
  ArrayRef scratch;
  ArrayRef dependent;

  [[nodiscard]] Accesses accesses() const {
    return {{dependent, scratch}, those_present({factors.array, diagonal})};
  }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// B = inv(op(A))*B, from getrf's results.
struct Getrs {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Index n;
  Index columns;
  BlasMatrix a;
  ArrayRef swaps;
  BlasMatrix b;
  Address workspace;

  [[nodiscard]] Accesses accesses() const { return {{b.array}, {a.array, swaps}, true}; }
  [[nodiscard]] Index flops() const { return multiply_adds(type, n * n * columns); }
  [[nodiscard]] std::string provider(Target target) const {
    return target == Target::cuda ? "cusolverDnXgetrs" : lapacke_name(type, "getrs");
  }
};

// B = op(Q)*B, where B is m×n and Q the product of geqrf's k reflectors.
struct Ormqr {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ElementType type;
  Index m;
  Index n;
  Index k;
  BlasMatrix reflectors;
  ArrayRef scales;
  BlasMatrix b;
  Address workspace;

  [[nodiscard]] Accesses accesses() const { return {{b.array}, {reflectors.array, scales}, true}; }
  [[nodiscard]] Index flops() const { return multiply_adds(type, (2 * m - k) * n * k); }
  [[nodiscard]] std::string provider(Target target) const;
};

// What earlier steps have left for a check. Each array is one element.
struct Findings {
  std::optional<ArrayRef> non_finite = {};  // how many elements are
  std::optional<ArrayRef> info = {};
  std::optional<Cause> if_info = {};       // what a positive one means, if it is a failure
  std::optional<ArrayRef> dependent = {};  // as TestPivots gives it; `no_zero` means none too
  std::optional<ArrayRef> failed_before = {};
  Cause if_counted = Cause::not_finite;  // what the first number means

  [[nodiscard]] std::vector<ArrayRef> arrays() const {
    return those_present({non_finite, info, dependent, failed_before});
  }
};

// Logs a failure, and sets a bool.
struct Check {
  static constexpr OnGpu on_gpu = OnGpu::kernel;

  Method method;
  Findings findings;
  ArrayRef failed;

  [[nodiscard]] Index code_of(std::optional<Cause> cause) const {
    return cause ? failure_code(method, *cause) : 0;
  }
  [[nodiscard]] Accesses accesses() const { return {{failed}, findings.arrays()}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) {
    return own_name(target, "a comparison");
  }
};

}  // namespace lazuli::detail
