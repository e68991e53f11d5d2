// A product of any type and layout, and the same one as a call of cuBLAS.
#pragma once

#include "gpu_bench.hpp"

namespace bench {

template <lazuli::Element E>
struct Gemm {
  using Array = lazuli::Matrix<E>;

  Gemm(Index rows, Index cols, Index depth, lazuli::Layout of_a = lazuli::col_major,
       lazuli::Layout of_b = lazuli::col_major)
      : A(rows, depth, of_a), B(depth, cols, of_b), C(rows, cols), R(rows, cols) {
    A = 2 * lazuli::randu<E>(rows, depth) - 1;
    B = 2 * lazuli::randu<E>(depth, cols) - 1;
  }

  // R = A*B
  void call(const GpuBench& gpu) {
    using Sum = std::conditional_t<sizeof(E) == 2, float, E>;
    const Sum alpha = 1;
    const Sum beta = 0;
    const auto op = [](const Array& X) { return X.layout() == lazuli::col_major ? N : T; };
    check(cublasGemmEx_64(gpu.blas(), op(A), op(B), R.rows(), R.cols(), A.cols(), &alpha, A.data(),
                          native(), A.ld(), B.data(), native(), B.ld(), &beta, R.data(), native(),
                          R.ld(), is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F,
                          CUBLAS_GEMM_DEFAULT));
  }

  [[nodiscard]] Comparison comparison(const GpuBench& gpu, const std::string& work,
                                      const std::string& baseline, const std::string& target) {
    return {work,
            [this] { C = A * B; },
            baseline,
            [this, &gpu] { call(gpu); },
            [this] {
              if constexpr (sizeof(E) == 2) {
                return agree(lazuli::cast<float>(C), lazuli::cast<float>(R), 1e5);
              } else {
                return agree(C, R);
              }
            },
            0,
            target};
  }

  Array A;
  Array B;
  Array C;
  Array R;

 private:
  static constexpr lazuli::detail::ElementType type = lazuli::detail::element_type_of<E>;
  static constexpr bool is_double = lazuli::detail::is_double_precision(type);

  static cudaDataType native() {
    if constexpr (sizeof(E) == 2) {
      return std::same_as<E, lazuli::float16> ? CUDA_R_16F : CUDA_R_16BF;
    } else if constexpr (lazuli::detail::is_complex_v<E>) {
      return is_double ? CUDA_C_64F : CUDA_C_32F;
    } else {
      return is_double ? CUDA_R_64F : CUDA_R_32F;
    }
  }
};

}  // namespace bench
