// Reads bands and their factors on the host, and solves with those.
#pragma once

#include <lazuli/codegen/cpu/lapack.hpp>
#include <lazuli/codegen/cpu/parallel.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {

// What the loops over a band and its factors need at hand.
class BandSizes {
 protected:
  explicit BandSizes(const BandFactors& factors)
      : is_lu_(factors.method == Method::lu),
        n_(factors.order()),
        below_(factors.below),
        above_(factors.above),
        reach_(factors.above_in_factors()) {}

  bool is_lu_;
  Index n_;
  Index below_;
  Index above_;
  Index reach_;  // the diagonals that the factors have above the main one
};

// A matrix in band storage, by the positions of its elements.
template <class T>
class StoredBand {
 public:
  StoredBand(const ArrayRef& storage, Index above, const Bindings& bindings)
      : down_(storage.strided.row_stride),
        across_(storage.strided.col_stride - down_),
        origin_(bindings.pointer<T>(storage) + above * down_) {}

  T& operator()(Index i, Index j) const { return origin_[i * down_ + j * across_]; }
  [[nodiscard]] Index diagonal_stride() const { return down_ + across_; }

 private:
  Index down_;
  Index across_;
  T* origin_;
};

// Calls gttrf or gttrs with the four diagonals of the factors, from the lowest.
template <class T, class Routine>
int with_diagonals(const BandFactors& factors, const Bindings& bindings, const Routine& routine) {
  const StoredBand<T> at(factors.storage, factors.above_in_factors(), bindings);
  return routine(&at(1, 0), &at(0, 0), &at(0, 1), &at(0, 2));
}

// B = inv(op(A))*B, where B is column-major.
template <class T>
void solve_with(const BandFactors& factors, const lapack::Swaps& swaps, Op op, T* b, Index columns,
                Index ld, const Bindings& bindings) {
  const int n = narrowed(factors.order());
  const T* const storage = bindings.pointer<T>(factors.storage);
  const int rows = narrowed(factors.storage.shape().rows);
  if (factors.method == Method::cholesky) {
    lapack::check(routine_for<T>(lapack::pbtrs)(LAPACK_COL_MAJOR, 'L', n, narrowed(factors.below),
                                                narrowed(columns), storage, rows, b, narrowed(ld)),
                  "pbtrs");
  } else if (factors.is_tridiagonal()) {
    parallel_ranges(columns, columns * n, [&](Index first, Index last) {
      const auto solve = [&](auto... diagonals) {
        return routine_for<T>(lapack::gttrs)(LAPACK_COL_MAJOR, lapack::letter_of(op), n,
                                             narrowed(last - first), diagonals..., swaps.data(),
                                             b + first * ld, narrowed(ld));
      };
      lapack::check(with_diagonals<T>(factors, bindings, solve), "gttrs");
    });
  } else {
    lapack::check(routine_for<T>(lapack::gbtrs)(LAPACK_COL_MAJOR, lapack::letter_of(op), n,
                                                narrowed(factors.below), narrowed(factors.above),
                                                narrowed(columns), storage, rows, swaps.data(), b,
                                                narrowed(ld)),
                  "gbtrs");
  }
}

}  // namespace lazuli::detail::cpu_backend
