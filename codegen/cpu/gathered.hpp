// A block of any place, looked up or not, as an Eigen matrix.
#pragma once

#include <lazuli/codegen/cpu/block_access.hpp>
#include <lazuli/codegen/cpu/maps.hpp>

namespace lazuli::detail::cpu_backend {

// The place has type T, or its real type.
template <class T>
DenseMatrix<T> gathered(const ArrayRef& ref, const Block& block, const Bindings& bindings) {
  if constexpr (!std::same_as<T, Real<T>>) {
    if (!is_complex(ref.type)) {
      return gathered<Real<T>>(ref, block, bindings).template cast<T>();
    }
  }
  DenseMatrix<T> matrix(block.shape.rows, block.shape.cols);
  gather(ref, block, matrix.data(), bindings);
  return matrix;
}

template <class T>
DenseVector<T> gathered_column(const ArrayRef& ref, Index j, const Bindings& bindings) {
  return gathered<T>(ref, {0, j, {ref.shape().rows, 1}}, bindings);
}

}  // namespace lazuli::detail::cpu_backend
