// relu or gelu of a product plus a bias, in one call of cuBLASLt.
#pragma once

#include <lazuli/codegen/routines/blas/product.hpp>

namespace lazuli::detail {

// cuBLASLt's gelu is out by up to 1e-5, which only a result with fewer digits than float hides.
bool epilogue_is_accurate(Function activation, ElementType type, Precision precision);

// The bias has the shape of the result. There is no call unless every array lies as it must.
std::optional<BiasedGemm> as_biased_gemm(Product product, ArrayRef bias, Function activation,
                                         Precision precision);

}  // namespace lazuli::detail
