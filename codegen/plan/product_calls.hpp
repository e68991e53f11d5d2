// Dense products that only a plan for a GPU has.
#pragma once

#include <lazuli/codegen/kernels/thin_kernels.hpp>
#include <lazuli/codegen/plan/stage.hpp>
#include <lazuli/codegen/plan/structured_calls.hpp>

#include <array>

namespace lazuli::detail {

// Y = alpha*X*W + beta*Y or, if it has `gram`, Y = alpha*X'*Z + beta*Y. The tall factors are
// stages.
struct ThinProduct {
  ThinShape shape;
  std::optional<GramShape> gram;
  Index rows;
  std::vector<Stage> factors;
  Place x;  // W, or unused
  Place y;
  Coefficient alpha;
  Coefficient beta;
};

// C = activation(alpha*op(A)*op(B) + bias), where the bias is added to each column. Every array
// starts on 16 bytes.
struct BiasedGemm {
  using Algorithm = std::array<std::uint64_t, 8>;  // cuBLASLt's

  Gemm gemm;
  Address bias;
  Function activation;
  Algorithm algorithm = {};
};

// The last step of a product under Precision::split: see device/split.cuh.
struct SplitFinish {
  MappedProduct product;
  Address row_scales;
  Address col_scales;
};

}  // namespace lazuli::detail
