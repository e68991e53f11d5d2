// cuBLAS's routines for general matrices.
#include <lazuli/codegen/cuda/matmul.hpp>
#include <lazuli/codegen/cuda/native.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

constexpr std::tuple geam{&cublasSgeam_64, &cublasDgeam_64, &cublasCgeam_64, &cublasZgeam_64};
constexpr std::tuple gemms{&cublasSgemm_64, &cublasDgemm_64, &cublasCgemm_64, &cublasZgemm_64};
constexpr std::tuple gemv{&cublasSgemv_64, &cublasDgemv_64, &cublasCgemv_64, &cublasZgemv_64};
constexpr std::tuple dotu{&cublasSdot_64, &cublasDdot_64, &cublasCdotu_64, &cublasZdotu_64};
constexpr std::tuple dotc{&cublasSdot_64, &cublasDdot_64, &cublasCdotc_64, &cublasZdotc_64};

void gemm_off_tensor_cores(const Gemm& call, const Queueing& on) {
  const Bindings& bindings = on.bindings;
  const cudaDataType type = data_type(call.type);
  // A real routine reads their first halves.
  const auto alpha = Typed<std::complex<float>>(bindings).value(call.alpha);
  const auto beta = Typed<std::complex<float>>(bindings).value(call.beta);
  check(cublasGemmEx_64(handle_for(on), native(call.a.op), native(call.b.op), call.m, call.n,
                        call.k, &alpha, bindings.pointer(call.a.address), type, call.a.ld,
                        bindings.pointer(call.b.address), type, call.b.ld, &beta,
                        bindings.pointer(call.c.address), data_type(call.result_type), call.c.ld,
                        CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_GEMM_DEFAULT),
        "gemm");
}

}  // namespace

void reserve_cublas(Context& context, Workspace& workspace) {
  context.blas.create(context.device);
  workspace.blas.reserve(BlasHandle::workspace_bytes);
}

void run(const Geam& call, const Queueing& on) {
  call_cublas("geam", call.type, on, [&](cublasHandle_t handle, auto typed) {
    const auto alpha = typed.value(call.alpha);
    const auto beta = typed.value(call.beta);
    return typed.routine(geam)(handle, native(call.a.op), native(call.b.op), call.m, call.n, &alpha,
                               typed.at(call.a.address), call.a.ld, &beta, typed.at(call.b.address),
                               call.b.ld, typed.at(call.c.address), call.c.ld);
  });
}

void run(const Gemm& call, const Queueing& on) {
  if (is_half(call.type) || call.is_rounded()) {
    if (!multiply_on_tensor_cores(call, on)) {
      gemm_off_tensor_cores(call, on);
    }
    return;
  }
  call_cublas("gemm", call.type, on, [&](cublasHandle_t handle, auto typed) {
    const auto alpha = typed.value(call.alpha);
    const auto beta = typed.value(call.beta);
    return typed.routine(gemms)(handle, native(call.a.op), native(call.b.op), call.m, call.n,
                                call.k, &alpha, typed.at(call.a.address), call.a.ld,
                                typed.at(call.b.address), call.b.ld, &beta,
                                typed.at(call.c.address), call.c.ld);
  });
}

// cuBLAS 13.1 can fault or refuse once the columns times ld or incy pass 32 bits, so each call
// takes fewer.
void run(const Gemv& call, const Queueing& on) {
  const bool is_transposed = call.a.op != Op::none;
  const Index step = std::max(call.a.ld, is_transposed ? std::abs(call.y.inc) : 1);
  const bool is_capped = is_transposed && on.context.machine.quirks.long_transposed_gemv_is_wrong;
  const Index most_columns =
      std::clamp<Index>(std::numeric_limits<int>::max() / step, 1, is_capped ? 1 << 21 : call.n);
  for (Index first = 0; first < call.n; first += most_columns) {
    const Index n = std::min(most_columns, call.n - first);
    // Where those columns' elements lie in a vector.
    const auto offset = [&](Index inc) { return (inc > 0 ? first : first + n - call.n) * inc; };
    call_cublas("gemv", call.type, on, [&](cublasHandle_t handle, auto typed) {
      const auto alpha = typed.value(call.alpha);
      const auto beta = typed.value(is_transposed || first == 0 ? call.beta : Coefficient{1});
      return typed.routine(gemv)(
          handle, native(call.a.op), call.m, n, &alpha,
          typed.at(call.a.address) + first * call.a.ld, n == 1 ? call.m : call.a.ld,
          typed.at(call.x.lowest) + (is_transposed ? 0 : offset(call.x.inc)), call.x.inc, &beta,
          typed.at(call.y.lowest) + (is_transposed ? offset(call.y.inc) : 0), call.y.inc);
    });
  }
}

void run(const Dot& call, const Queueing& on) {
  call_cublas("dot", call.type, on, [&](cublasHandle_t handle, auto typed) {
    // The result stays on the device, so the host does not wait for it.
    check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_DEVICE), "cublasSetPointerMode");
    const cublasStatus_t status = typed.routine(call.op == Op::adjoint ? dotc : dotu)(
        handle, call.n, typed.at(call.x.lowest), call.x.inc, typed.at(call.y.lowest), call.y.inc,
        typed.at(call.result.address));
    check(cublasSetPointerMode(handle, CUBLAS_POINTER_MODE_HOST), "cublasSetPointerMode");
    return status;
  });
}

}  // namespace lazuli::detail::cuda_backend
