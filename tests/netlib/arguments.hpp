// BLAS's arguments, as lazuli takes them.
#pragma once

#include <lazuli/lazuli.hpp>

#ifdef LAZULI_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

#include <cstdlib>

namespace shim {

using namespace lazuli;

// Fortran passes everything by address.
using Flag = const char&;
using Size = const int&;

inline Triangle triangle(char uplo) { return uplo == 'U' ? upper : lower; }
inline Diag diagonal(char diag) { return diag == 'U' ? unit_diag : Diag::stored; }

// Calls use(op(matrix)).
template <Expression E>
void with_op(char op, const E& matrix, const auto& use) {
  if (op == 'N') {
    return use(matrix);
  }
  if constexpr (detail::is_complex_v<typename E::value_type>) {
    if (op == 'C') {
      return use(matrix.h());
    }
  }
  use(matrix.t());
}

// An array of the caller's on the default device, with its gaps, so that the tester sees a stray
// write. Unless its elements are const, it is copied back at the end.
template <class T>
class Staged {
 public:
  Staged(T* data, Index size) : host_(vector_view(data, size)), copy_(size) {
#ifdef LAZULI_HAS_CUDA
    // lazuli's upload waits, which is slow while several testers take turns on one GPU.
    if (copy_.device().is_gpu()) {
      if (cudaMemcpyAsync(copy_.data(), data, size * sizeof(T), cudaMemcpyHostToDevice) !=
          cudaSuccess) {
        throw DeviceError("an upload failed");
      }
      return;
    }
#endif
    copy_ = host_;
  }
  Staged(const Staged&) = delete;
  Staged& operator=(const Staged&) = delete;
  // NOLINTNEXTLINE(bugprone-exception-escape): Fortran could not catch it either
  ~Staged() {
    if constexpr (!std::is_const_v<T>) {
      host_ = copy_;
    }
  }

 protected:
  T* data() { return copy_.data(); }

 private:
  VectorView<T> host_;
  Vector<std::remove_const_t<T>> copy_;
};

template <class T>
struct VectorArgument : Staged<T> {
  VectorArgument(T* first, Index size, Index inc = 1)
      : Staged<T>(first, size == 0 ? 0 : (size - 1) * std::abs(inc) + 1),
        view(vector_view(this->data(), size, inc)) {}

  VectorView<T> view;
};

template <class T>
struct MatrixArgument : Staged<T> {
  MatrixArgument(T* first, Index rows, Index cols, Index ld)
      : Staged<T>(first, rows == 0 || cols == 0 ? 0 : (cols - 1) * ld + rows),
        view(matrix_view(this->data(), rows, cols, col_major, ld)) {}

  MatrixView<T> view;
};

// The matrix whose op has this shape.
template <class T>
MatrixArgument<const T> operand(char op, const T* first, Index rows, Index cols, Index ld) {
  return {first, op == 'N' ? rows : cols, op == 'N' ? cols : rows, ld};
}

template <class T>
VectorArgument<T> packed(T* first, Index order) {
  return {first, order * (order + 1) / 2};
}

}  // namespace shim
