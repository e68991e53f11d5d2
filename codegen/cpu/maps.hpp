// BLAS arguments as Eigen objects.
#pragma once

#include <lazuli/codegen/cpu/blocks.hpp>

#include <Eigen/Core>

namespace lazuli::detail::cpu_backend {

template <class T>
using DenseVector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
template <class T>
using DenseMatrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using MatrixMap = Eigen::Map<DenseMatrix<T>, Eigen::Unaligned, Eigen::OuterStride<>>;
template <class T>
using VectorMap = Eigen::Map<DenseVector<T>, Eigen::Unaligned, Eigen::InnerStride<>>;

// The matrix as it is stored, given the shape of op(matrix).
template <class T>
MatrixMap<T> map_of(const BlasMatrix& matrix, Index rows, Index cols, const Bindings& bindings) {
  if (matrix.op != Op::none) {
    std::swap(rows, cols);
  }
  return {bindings.pointer<T>(matrix.address), rows, cols, Eigen::OuterStride<>(matrix.ld)};
}

template <class T>
MatrixMap<T> map_of(DenseMatrix<T>& matrix) {
  return {matrix.data(), matrix.rows(), matrix.cols(), Eigen::OuterStride<>(matrix.rows())};
}

template <class T>
MatrixMap<T> block_of(MatrixMap<T> matrix, Index i, Index j, Index rows, Index cols) {
  return {&matrix(i, j), rows, cols, Eigen::OuterStride<>(matrix.outerStride())};
}

template <class T>
VectorMap<T> map_of(const BlasVector& vector, Index size, const Bindings& bindings) {
  T* first = bindings.pointer<T>(vector.lowest) + vector.first_offset(size);
  return {first, size, Eigen::InnerStride<>(vector.inc)};
}

// Calls use(op(stored)).
template <class Stored, class Use>
void with_op(Op op, const Stored& stored, const Use& use) {
  if (op == Op::none) {
    use(stored);
  } else if (op == Op::transpose) {
    use(stored.transpose());
  } else {
    use(stored.adjoint());
  }
}

// y = alpha*product + beta*y. As in BLAS, a beta of 0 clears y without reading it.
template <class T>
void update(VectorMap<T> y, T alpha, const DenseVector<T>& product, T beta) {
  if (beta == T{0}) {
    y.setZero();
  } else if (beta != T{1}) {
    y *= beta;
  }
  if (alpha == T{1}) {
    y += product;  // a complex 1 would turn an infinity into NaN
  } else {
    y += alpha * product;
  }
}

template <class T>
VectorMap<T> column_of(const ArrayRef& matrix, Index j, const Bindings& bindings) {
  return {bindings.pointer<T>(matrix.address) + matrix.strided.offset(0, j), matrix.shape().rows,
          Eigen::InnerStride<>(matrix.strided.row_stride)};
}

// A block of any array, looked up or not. The array has type T, or its real type.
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

// The elements of one matrix of a batch.
template <class T>
class Member {
 public:
  Member(const ArrayRef& batch, Index k, const Bindings& bindings)
      : first_(bindings.pointer<T>(batch.address) + k * member_stride(batch)),
        strided_(batch.strided) {}

  T& operator()(Index i, Index j) const { return first_[strided_.offset(i, j)]; }

 private:
  T* first_;
  const Strided& strided_;
};

}  // namespace lazuli::detail::cpu_backend
