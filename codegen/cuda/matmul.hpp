// Products by cuBLASLt, which unlike cuBLAS lets us see and choose the algorithm.
#pragma once

#include <lazuli/codegen/cuda/routines.hpp>

#include <cublasLt.h>

namespace lazuli::detail::cuda_backend {

// The factors and the result of a product, in that order.
template <class T>
using OnePerMatrix = std::array<T, 3>;

struct Members {
  Index count = 1;
  OnePerMatrix<Index> strides = {};
};

// Whether blocks may share the terms of a sum.
enum class Sums : std::uint8_t { whole, split };

// The descriptors live on the stack, and need no release.
class Matmul {
 public:
  Matmul(const Gemm& gemm, const Context& context, const Members& members = {});

  void add_epilogue(const void* bias, Function activation);

  // Among the algorithms that are right. Alignments are in bytes.
  std::optional<cublasLtMatmulAlgo_t> fastest(OnePerMatrix<std::uint32_t> alignments, Sums sums);

  void run(const cublasLtMatmulAlgo_t& algorithm, std::complex<double> alpha,
           std::complex<double> beta, OnePerMatrix<void*> matrices, void* workspace,
           cudaStream_t stream);

 private:
  const Gemm& gemm_;
  cublasLtHandle_t handle_;
  const Quirks& quirks_;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t a_{};
  cublasLtMatrixLayoutOpaque_t b_{};
  cublasLtMatrixLayoutOpaque_t c_{};
};

inline OnePerMatrix<void*> matrices_of(const Gemm& gemm, const Bindings& bindings) {
  return {bindings.pointer(gemm.a.address), bindings.pointer(gemm.b.address),
          bindings.pointer(gemm.c.address)};
}

// On the tensor cores, cuBLAS 13.1 can go wrong if columns are 2 GiB or more apart.
inline bool suits_tensor_cores(const Gemm& gemm, const Quirks& quirks) {
  return !(is_half(gemm.type) && quirks.half_gemm_can_fault) &&
         std::max({gemm.a.ld, gemm.b.ld, gemm.c.ld}) * size_of(gemm.result_type) <=
             std::numeric_limits<int>::max();
}

// False, with nothing queued, if they cannot be trusted with it.
[[nodiscard]] bool multiply_on_tensor_cores(const Gemm& gemm, const Queueing& on,
                                            const Members& members = {});

}  // namespace lazuli::detail::cuda_backend
