// Dense products that only a plan for a GPU has.
#pragma once

#include <lazuli/codegen/steps/calls/structured.hpp>

#include <array>

namespace lazuli::detail {

// Y = alpha*X*W + beta*Y, or Y = alpha*X'*Z + beta*Y if there is no W. The tall factors X and Z are
// stages, whose one result is an element.
struct ThinProduct {
  static constexpr OnGpu on_gpu = OnGpu::kernel;
  static constexpr bool is_gpu_only = true;

  ElementType type;
  Index p;  // the small matrix, which is W or else the result, is p × q
  Index q;
  Index rows;
  std::vector<Stage> factors;
  std::optional<Symmetry> symmetry;  // between X and Z, of which only Z then has a stage
  std::optional<ArrayRef> w;
  ArrayRef y;
  Coefficient alpha;
  Coefficient beta;

  [[nodiscard]] Accesses accesses() const;
  [[nodiscard]] Index flops() const;
  [[nodiscard]] static std::string provider(Target target) { return own_name(target); }
};

// C = activation(alpha*op(A)*op(B) + bias), where the bias is added to each column. Every array
// starts on 16 bytes.
struct BiasedGemm {
  static constexpr OnGpu on_gpu = OnGpu::vendor;
  static constexpr bool is_gpu_only = true;

  using Algorithm = std::array<std::uint64_t, 8>;  // cuBLASLt's

  Gemm gemm;
  ArrayRef bias;
  Function activation;
  Algorithm algorithm = {};  // which is chosen when the plan is loaded

  [[nodiscard]] Accesses accesses() const {
    return {{gemm.c.array}, {gemm.a.array, gemm.b.array, bias}};
  }
  [[nodiscard]] Index flops() const { return gemm.flops() + 2 * gemm.m * gemm.n; }
  [[nodiscard]] static std::string provider(Target /*target*/) { return "cublasLtMatmul"; }
};

}  // namespace lazuli::detail
