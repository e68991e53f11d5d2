// The one place where Eigen's matrix product is compiled. Other routines are built from it.
#pragma once

#include <lazuli/codegen/cpu/maps.hpp>

namespace lazuli::detail::cpu_backend {

template <class T>
MatrixMap<T> block_of(MatrixMap<T> matrix, Index i, Index j, Index rows, Index cols) {
  return {&matrix(i, j), rows, cols, Eigen::OuterStride<>(matrix.outerStride())};
}

// op(stored)
template <class T>
struct Operated {
  MatrixMap<T> stored;
  Op op = Op::none;

  [[nodiscard]] Operated block(Index i, Index j, Index rows, Index cols) const {
    return {
        op == Op::none ? block_of(stored, i, j, rows, cols) : block_of(stored, j, i, cols, rows),
        op};
  }
  // It must have no op yet, or that one.
  [[nodiscard]] Operated turned(Op by) const { return {stored, op == Op::none ? by : Op::none}; }
};

template <class T>
Operated<T> operated(const BlasMatrix& matrix, Index rows, Index cols, const Bindings& bindings) {
  return {map_of<T>(matrix, rows, cols, bindings), matrix.op};
}

// c += alpha*a*b. Eigen spreads a large product over the OpenMP threads by itself.
template <class T>
void add_product(T alpha, const Operated<T>& a, const Operated<T>& b, MatrixMap<T> c);

}  // namespace lazuli::detail::cpu_backend
