// Products with a bias and an activation, by cuBLASLt.
#include <lazuli/codegen/cuda/matmul.hpp>

#include <bit>

namespace lazuli::detail::cuda_backend {
namespace {

Index bytes_spanned(const BlasMatrix& matrix, Index rows, Index cols, ElementType type) {
  return matrix.ld * (matrix.op == Op::none ? cols : rows) * size_of(type);
}

// It runs the product once on NaN, which is every element with all its bits set.
bool try_on_nan(BiasedGemm& call, Context& context) {
  const Device device = context.device;
  const Gemm& gemm = call.gemm;
  const gpu::Lane lane = Queue::current(device).lane();
  const Index input_bytes =
      widest_access + std::max({bytes_spanned(gemm.a, gemm.m, gemm.k, gemm.type),
                                bytes_spanned(gemm.b, gemm.k, gemm.n, gemm.type)});
  const Buffer inputs(device, input_bytes);
  const Buffer result(device, bytes_spanned(gemm.c, gemm.m, gemm.n, gemm.type));
  const Buffer workspace(device, BlasHandle::workspace_bytes);
  context.blas.create(device);
  Matmul matmul(gemm, context);
  // The bias is no better aligned than a user's has to be.
  matmul.add_epilogue(inputs.data() + widest_access, call.activation);
  const auto algorithm = matmul.fastest({widest_access, widest_access, widest_access}, Sums::whole);
  if (!algorithm) {
    return false;
  }
  gpu::check(cudaMemsetAsync(inputs.data(), 0xff, input_bytes, lane.stream), "cudaMemsetAsync");
  matmul.run(*algorithm, 1, 0, {inputs.data(), inputs.data(), result.data()}, workspace.data(),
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

bool find_algorithm(BiasedGemm& call, Device gpu) {
  Context& context = context_of(gpu);
  if (!suits_tensor_cores(call.gemm, context.machine.quirks)) {
    return false;
  }
  const gpu::CurrentDevice current(gpu);
  try {
    bool is_found = false;
    const auto lock = context.lock_and_allocate([&] { is_found = try_on_nan(call, context); });
    return is_found;
  } catch (const OutOfMemory&) {
    return false;  // the product itself may still fit
  }
}

}  // namespace

bool choose_algorithms(std::span<StepData> steps, Device gpu) {
  return std::ranges::all_of(steps, [&](StepData& step) {
    auto* call = std::get_if<BiasedGemm>(&step.call);
    return call == nullptr || find_algorithm(*call, gpu);
  });
}

void run(const BiasedGemm& call, const Queueing& on) {
  const Bindings& bindings = on.bindings;
  Matmul matmul(call.gemm, on.context);
  matmul.add_epilogue(bindings.pointer(call.bias), call.activation);
  matmul.run(std::bit_cast<cublasLtMatmulAlgo_t>(call.algorithm),
             bindings.value<double>(call.gemm.alpha), 0, matrices_of(call.gemm, bindings),
             on.workspace.blas.data(), on.stream);
}

}  // namespace lazuli::detail::cuda_backend
