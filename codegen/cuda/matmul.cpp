#include <lazuli/codegen/cuda/matmul.hpp>

#include <lazuli/codegen/cuda/native.hpp>

#include <bit>

namespace lazuli::detail::cuda_backend {
namespace {

void set_attribute(cublasLtMatmulDescOpaque_t& operation, cublasLtMatmulDescAttributes_t what,
                   auto value) {
  check(cublasLtMatmulDescSetAttribute(&operation, what, static_cast<const void*>(&value),
                                       sizeof value),
        "cublasLtMatmulDescSetAttribute");
}

void set_attribute(cublasLtMatrixLayoutOpaque_t& layout, cublasLtMatrixLayoutAttribute_t what,
                   auto value) {
  check(cublasLtMatrixLayoutSetAttribute(&layout, what, &value, sizeof value),
        "cublasLtMatrixLayoutSetAttribute");
}

void set_attribute(cublasLtMatmulPreferenceOpaque_t& wishes,
                   cublasLtMatmulPreferenceAttributes_t what, auto value) {
  check(cublasLtMatmulPreferenceSetAttribute(&wishes, what, &value, sizeof value),
        "cublasLtMatmulPreferenceSetAttribute");
}

std::int32_t attribute_of(const cublasLtMatmulAlgo_t& algorithm,
                          cublasLtMatmulAlgoConfigAttributes_t what) {
  std::int32_t value = 0;
  std::size_t written = 0;
  check(cublasLtMatmulAlgoConfigGetAttribute(&algorithm, what, &value, sizeof value, &written),
        "cublasLtMatmulAlgoConfigGetAttribute");
  return value;
}

// cuBLAS 13.1 drops the terms that are left over when each share of a sum is a whole number of the
// kernel's stages. Every stage is a multiple of 16 terms.
bool may_lose_terms(Index shares, Index depth) {
  return shares > 1 && depth % shares != 0 && depth / shares % 16 == 0;
}

// Fewer shares need no more workspace, and are much faster than a sum that is not split at all.
bool make_safe(cublasLtMatmulAlgo_t& algorithm, Index depth) {
  const std::int32_t proposed = attribute_of(algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM);
  std::int32_t shares = proposed;
  while (may_lose_terms(shares, depth)) {
    --shares;
  }
  if (shares != proposed) {
    check(cublasLtMatmulAlgoConfigSetAttribute(&algorithm, CUBLASLT_ALGO_CONFIG_SPLITK_NUM, &shares,
                                               sizeof shares),
          "cublasLtMatmulAlgoConfigSetAttribute");
  }
  return shares == proposed || shares > 1;
}

// No algorithm asks for more than 256 bytes.
std::uint32_t alignment_for_cublas(const void* pointer) {
  return 1U << std::countr_zero(reinterpret_cast<std::uintptr_t>(pointer) | 256U);
}

}  // namespace

// A cuBLAS handle is a cuBLASLt one too.
Matmul::Matmul(const Gemm& gemm, const Context& context, const Members& members)
    : gemm_(gemm),
      handle_(reinterpret_cast<cublasLtHandle_t>(context.blas.get())),
      quirks_(context.machine.quirks) {
  check(cublasLtMatmulDescInit(&operation_, compute_type(gemm.type, gemm.precision, context.device),
                               is_half(gemm.type) ? CUDA_R_32F : data_type(gemm.type)),
        "cublasLtMatmulDescInit");
  set_attribute(operation_, CUBLASLT_MATMUL_DESC_TRANSA, native(gemm.a.op));
  set_attribute(operation_, CUBLASLT_MATMUL_DESC_TRANSB, native(gemm.b.op));

  const auto describe = [&](cublasLtMatrixLayoutOpaque_t& layout, const BlasMatrix& matrix,
                            ElementType type, Shape shape, Index stride) {
    shape = matrix.op == Op::none ? shape : shape.transposed();
    check(cublasLtMatrixLayoutInit(&layout, data_type(type), shape.rows, shape.cols, matrix.ld),
          "cublasLtMatrixLayoutInit");
    if (members.count > 1) {
      set_attribute(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int>(members.count));
      set_attribute(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
    }
  };
  describe(a_, gemm.a, gemm.type, {gemm.m, gemm.k}, members.strides[0]);
  describe(b_, gemm.b, gemm.type, {gemm.k, gemm.n}, members.strides[1]);
  describe(c_, gemm.c, gemm.result_type, {gemm.m, gemm.n}, members.strides[2]);
}

void Matmul::add_epilogue(const void* bias, Function activation) {
  const cublasLtEpilogue_t activated =
      activation == Function::relu ? CUBLASLT_EPILOGUE_RELU_BIAS : CUBLASLT_EPILOGUE_GELU_BIAS;
  set_attribute(operation_, CUBLASLT_MATMUL_DESC_EPILOGUE,
                activation == Function::add ? CUBLASLT_EPILOGUE_BIAS : activated);
  set_attribute(operation_, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
}

std::optional<cublasLtMatmulAlgo_t> Matmul::fastest(OnePerMatrix<std::uint32_t> alignments,
                                                    Sums sums) {
  cublasLtMatmulPreferenceOpaque_t wishes;
  check(cublasLtMatmulPreferenceInit(&wishes), "cublasLtMatmulPreferenceInit");
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                std::uint64_t{BlasHandle::workspace_bytes});
  // The other schemes would add the shares of a 16-bit result in 16 bits.
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                std::uint32_t{sums == Sums::split ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
                                                  : CUBLASLT_REDUCTION_SCHEME_NONE});
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignments[0]);
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignments[1]);
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, alignments[2]);
  set_attribute(wishes, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, alignments[2]);

  // The first nearly always does, and more take longer to find.
  constexpr int most = 8;
  for (const int wanted : {1, most}) {
    std::array<cublasLtMatmulHeuristicResult_t, most> results{};
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        handle_, &operation_, &a_, &b_, &c_, &c_, &wishes, wanted, results.data(), &found);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
      return std::nullopt;
    }
    check(status, "cublasLtMatmulAlgoGetHeuristic");
    for (auto& result : std::span(results).first(found)) {
      const bool may_race =
          quirks_.algorithm_66_races && attribute_of(result.algo, CUBLASLT_ALGO_CONFIG_ID) == 66;
      if (!may_race && make_safe(result.algo, gemm_.k)) {
        return result.algo;
      }
    }
  }
  return sums == Sums::split ? fastest(alignments, Sums::whole) : std::nullopt;
}

void Matmul::run(const cublasLtMatmulAlgo_t& algorithm, std::complex<double> alpha,
                 std::complex<double> beta, OnePerMatrix<void*> matrices, void* workspace,
                 cudaStream_t stream) {
  // A real routine reads their first halves.
  const auto scaled_by = [&](const auto& of_product, const auto& of_old) {
    return cublasLtMatmul(handle_, &operation_, &of_product, matrices[0], &a_, matrices[1], &b_,
                          &of_old, matrices[2], &c_, matrices[2], &c_, &algorithm, workspace,
                          BlasHandle::workspace_bytes, stream);
  };
  check(is_double_precision(gemm_.type)
            ? scaled_by(alpha, beta)
            : scaled_by(std::complex<float>(alpha), std::complex<float>(beta)),
        "cublasLtMatmul");
}

bool multiply_on_tensor_cores(const Gemm& gemm, const Queueing& on, const Members& members) {
  if (!suits_tensor_cores(gemm, on.context.machine.quirks)) {
    return false;
  }
  const Bindings& bindings = on.bindings;
  const OnePerMatrix<void*> matrices = matrices_of(gemm, bindings);
  OnePerMatrix<std::uint32_t> alignments{};
  std::ranges::transform(matrices, alignments.begin(), alignment_for_cublas);
  Matmul matmul(gemm, on.context, members);
  const auto algorithm = matmul.fastest(alignments, Sums::split);
  if (algorithm) {
    matmul.run(*algorithm, bindings.value<std::complex<double>>(gemm.alpha),
               bindings.value<std::complex<double>>(gemm.beta), matrices, on.workspace.blas.data(),
               on.stream);
  }
  return algorithm.has_value();
}

}  // namespace lazuli::detail::cuda_backend
