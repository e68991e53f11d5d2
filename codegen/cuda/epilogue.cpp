// Products with a bias and an activation, by cuBLASLt.
#include <lazuli/codegen/cuda/native.hpp>
#include <lazuli/codegen/cuda/stretch.hpp>
#include <lazuli/core/cuda_runtime.hpp>
#include <lazuli/core/error.hpp>

#include <cublasLt.h>

#include <bit>

namespace lazuli::detail::cuda_backend {
namespace {

// The descriptors live on the stack, and need no release. A cuBLAS handle is a cuBLASLt one too.
class Matmul {
 public:
  Matmul(const BiasedGemm& call, cublasHandle_t handle, const void* bias)
      : gemm_(call.gemm), handle_(reinterpret_cast<cublasLtHandle_t>(handle)) {
    const bool is_double = gemm_.type == ElementType::float64;
    check(cublasLtMatmulDescInit(&operation_, compute_type(gemm_.type, gemm_.precision),
                                 is_double ? CUDA_R_64F : CUDA_R_32F),
          "cublasLtMatmulDescInit");
    set(CUBLASLT_MATMUL_DESC_TRANSA, native(gemm_.a.op));
    set(CUBLASLT_MATMUL_DESC_TRANSB, native(gemm_.b.op));
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, call.activation == Function::relu
                                           ? CUBLASLT_EPILOGUE_RELU_BIAS
                                           : CUBLASLT_EPILOGUE_GELU_BIAS);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    describe(a_, gemm_.a, {gemm_.m, gemm_.k});
    describe(b_, gemm_.b, {gemm_.k, gemm_.n});
    describe(c_, gemm_.c, {gemm_.m, gemm_.n});
  }

  std::optional<cublasLtMatmulAlgo_t> fastest() {
    cublasLtMatmulPreferenceOpaque_t wishes;
    check(cublasLtMatmulPreferenceInit(&wishes), "cublasLtMatmulPreferenceInit");
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t what, auto value) {
      check(cublasLtMatmulPreferenceSetAttribute(&wishes, what, &value, sizeof value),
            "cublasLtMatmulPreferenceSetAttribute");
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, std::uint64_t{BlasHandle::workspace_bytes});
    // Without a split sum, which is wrong at some depths in cuBLAS 13.1.
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_NONE});
    for (const auto array :
         {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
          CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES}) {
      wish(array, std::uint32_t{widest_access});
    }
    cublasLtMatmulHeuristicResult_t result{};
    int found = 0;
    const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
        handle_, &operation_, &a_, &b_, &c_, &c_, &wishes, 1, &result, &found);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED) {
      check(status, "cublasLtMatmulAlgoGetHeuristic");
    }
    return found > 0 ? std::optional(result.algo) : std::nullopt;
  }

  void run(const cublasLtMatmulAlgo_t& algorithm, double alpha, const void* a, const void* b,
           void* c, void* workspace, cudaStream_t stream) {
    constexpr double beta = 0;  // whose first half is a float's 0 too
    const auto single = static_cast<float>(alpha);
    check(cublasLtMatmul(
              handle_, &operation_,
              gemm_.type == ElementType::float64 ? static_cast<const void*>(&alpha) : &single, a,
              &a_, b, &b_, &beta, c, &c_, c, &c_, &algorithm, workspace,
              BlasHandle::workspace_bytes, stream),
          "cublasLtMatmul");
  }

 private:
  void set(cublasLtMatmulDescAttributes_t what, auto value) {
    check(cublasLtMatmulDescSetAttribute(&operation_, what, static_cast<const void*>(&value),
                                         sizeof value),
          "cublasLtMatmulDescSetAttribute");
  }

  void describe(cublasLtMatrixLayoutOpaque_t& layout, const BlasMatrix& matrix, Shape shape) const {
    shape = matrix.op == Op::none ? shape : shape.transposed();
    check(
        cublasLtMatrixLayoutInit(&layout, data_type(gemm_.type), shape.rows, shape.cols, matrix.ld),
        "cublasLtMatrixLayoutInit");
  }

  const Gemm& gemm_;
  cublasLtHandle_t handle_;
  cublasLtMatmulDescOpaque_t operation_{};
  cublasLtMatrixLayoutOpaque_t a_{};
  cublasLtMatrixLayoutOpaque_t b_{};
  cublasLtMatrixLayoutOpaque_t c_{};
};

Index bytes_spanned(const BlasMatrix& matrix, Index rows, Index cols, ElementType type) {
  return matrix.ld * (matrix.op == Op::none ? cols : rows) * size_of(type);
}

// It runs the product once on NaN, which is every element with all its bits set.
bool try_on_nan(BiasedGemm& call, Device device, BlasHandle& blas) {
  const Gemm& gemm = call.gemm;
  const gpu::Lane lane = Queue::current(device).lane();
  const Index input_bytes =
      widest_access + std::max({bytes_spanned(gemm.a, gemm.m, gemm.k, gemm.type),
                                bytes_spanned(gemm.b, gemm.k, gemm.n, gemm.type)});
  const Buffer inputs(device, input_bytes);
  const Buffer result(device, bytes_spanned(gemm.c, gemm.m, gemm.n, gemm.type));
  const Buffer workspace(device, BlasHandle::workspace_bytes);
  blas.create();
  // The bias is no better aligned than a user's has to be.
  Matmul matmul(call, blas.get(), inputs.data() + widest_access);
  const auto algorithm = matmul.fastest();
  if (!algorithm) {
    return false;
  }
  gpu::check(cudaMemsetAsync(inputs.data(), 0xff, input_bytes, lane.stream), "cudaMemsetAsync");
  matmul.run(*algorithm, 1, inputs.data(), inputs.data(), result.data(), workspace.data(),
             lane.stream);
  call.algorithm = std::bit_cast<BiasedGemm::Algorithm>(*algorithm);
  // An activation that drops NaN leaves a zero.
  const Index element = size_of(gemm.type);
  std::array<Index, 2> corners{};
  gpu::copy(lane, corners.data(), result.data(), element);
  gpu::copy(lane, &corners[1], result.data() + (gemm.m - 1 + (gemm.n - 1) * gemm.c.ld) * element,
            element);
  gpu::wait_for(lane);
  const auto sign = static_cast<Index>(std::uint64_t{1} << (8 * element - 1));
  return std::ranges::none_of(corners, [&](Index bits) { return (bits & ~sign) == 0; });
}

}  // namespace

bool find_algorithm(BiasedGemm& call, Device gpu) {
  const Gemm& gemm = call.gemm;
  if (!suits_tensor_cores({gemm.a, gemm.b, gemm.c}, gemm.type)) {
    return false;
  }
  Context& context = context_of(gpu);
  const gpu::CurrentDevice current(gpu);
  try {
    bool is_found = false;
    const auto lock =
        context.lock_and_allocate([&] { is_found = try_on_nan(call, gpu, context.blas); });
    return is_found;
  } catch (const OutOfMemory&) {
    return false;  // the product itself may still fit
  }
}

void run(const BiasedGemm& call, const Launch& launch) {
  const Bindings& bindings = launch.bindings;
  const Gemm& gemm = call.gemm;
  Matmul(call, launch.context.blas.get(), bindings.pointer(call.bias))
      .run(std::bit_cast<cublasLtMatmulAlgo_t>(call.algorithm), bindings.value<double>(gemm.alpha),
           bindings.pointer(gemm.a.address), bindings.pointer(gemm.b.address),
           bindings.pointer(gemm.c.address), launch.workspace.blas.data(), launch.stream);
}

}  // namespace lazuli::detail::cuda_backend
