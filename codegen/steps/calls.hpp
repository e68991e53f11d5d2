// The list of all that a back end can be asked to do.
#pragma once

#include <lazuli/codegen/steps/calls/bands.hpp>
#include <lazuli/codegen/steps/calls/batches.hpp>
#include <lazuli/codegen/steps/calls/collective.hpp>
#include <lazuli/codegen/steps/calls/lines.hpp>
#include <lazuli/codegen/steps/calls/loop.hpp>
#include <lazuli/codegen/steps/calls/own_solves.hpp>
#include <lazuli/codegen/steps/calls/products.hpp>
#include <lazuli/codegen/steps/calls/scatter.hpp>
#include <lazuli/codegen/steps/calls/small.hpp>
#include <lazuli/codegen/steps/calls/solver.hpp>
#include <lazuli/codegen/steps/calls/sparse.hpp>
#include <lazuli/codegen/steps/calls/streamed.hpp>
#include <lazuli/codegen/steps/calls/tiled.hpp>
#include <lazuli/codegen/steps/calls/transforms.hpp>

#include <variant>

namespace lazuli::detail {

// Copies one tight block of memory.
struct Copy {
  static constexpr OnGpu on_gpu = OnGpu::vendor;

  ArrayRef from;
  ArrayRef to;
  Index size;  // in bytes

  [[nodiscard]] Accesses accesses() const { return {{to}, {from}}; }
  [[nodiscard]] static Index flops() { return 0; }
  [[nodiscard]] static std::string provider(Target target) {
    return target == Target::cuda ? "cudaMemcpy" : "memcpy";
  }
};

// Each back end declares its functions from this list, so one that is left out does not link.
// clang-format off
#define LAZULI_CALLS(X) \
  X(Geam) X(Gemm) X(Gemv) X(Dot) X(Syrk) X(Trmm) X(Trsm) X(ThinProduct) X(BiasedGemm) \
  X(TiledProduct) X(StreamedProduct) X(MappedProduct) X(Substitution) \
  X(SparseLoop) X(SparseProduct) X(SparseSubstitution) \
  X(Factorise) X(TestPivots) X(Getrs) X(Ormqr) X(Check) X(FactoriseBand) X(SolveBand) \
  X(SolveOnChip) X(FactoriseOnChip) X(SubstituteOnChip) X(TallQr) X(SolveByPartitions) \
  X(ComposeSwaps) X(Fft) X(FusedFft) X(MendConvolution) \
  X(BatchCopy) X(BatchGemm) X(BatchSolve) X(BatchFactorise) X(EstimateVectors) \
  X(AroundVendor) X(FusedBatch) \
  X(LoopKernel) X(LineKernel) X(SmallKernel) X(Scan) X(Sort) X(Select) X(Scatter) X(Collective)
// clang-format on

template <IsCall... Calls>
using OneOf = std::variant<Calls...>;

#define LAZULI_ALTERNATIVE(C) , C
using Call = OneOf<Copy LAZULI_CALLS(LAZULI_ALTERNATIVE)>;
#undef LAZULI_ALTERNATIVE

}  // namespace lazuli::detail
