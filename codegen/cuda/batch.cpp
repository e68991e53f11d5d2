// The vendor's batched routines.
#include <lazuli/codegen/cuda/matmul.hpp>
#include <lazuli/codegen/cuda/native.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

constexpr std::tuple getrf_batched{&cublasSgetrfBatched, &cublasDgetrfBatched, &cublasCgetrfBatched,
                                   &cublasZgetrfBatched};
constexpr std::tuple getrs_batched{&cublasSgetrsBatched, &cublasDgetrsBatched, &cublasCgetrsBatched,
                                   &cublasZgetrsBatched};
constexpr std::tuple trsm_batched{&cublasStrsmBatched, &cublasDtrsmBatched, &cublasCtrsmBatched,
                                  &cublasZtrsmBatched};
constexpr std::tuple potrf_batched{&cusolverDnSpotrfBatched, &cusolverDnDpotrfBatched,
                                   &cusolverDnCpotrfBatched, &cusolverDnZpotrfBatched};

// The first kernel has listed the pointers to the factors and to X. The infos and pivots follow.
void call_vendor(const BatchSolve& call, const Queueing& on) {
  const device::BatchMethod method = call.method;
  const auto n = static_cast<int>(call.x.shape().rows);
  const auto columns = static_cast<int>(call.x.shape().cols);
  const auto count = static_cast<int>(call.x.shape().count);
  with_blas_type(call.x.type, [&]<class T>(T /*zero*/) {
    const Typed<T> typed(on.bindings);
    auto** factors = on.bindings.pointer<typename Typed<T>::Native*>(call.lists.value());
    auto** x = factors + count;
    int* infos = reinterpret_cast<int*>(x + count);
    if (method == device::BatchMethod::cholesky) {
      return check(
          typed.routine(potrf_batched)(on.workspace.solver.aimed_at(on.stream),
                                       CUBLAS_FILL_MODE_LOWER, n, factors, n, infos, count),
          "potrfBatched");
    }
    cublasHandle_t handle = handle_for(on);
    if (method == device::BatchMethod::lu) {
      int* pivots = infos + 2 * Index{count};
      int refused = 0;  // which the status says too
      check(typed.routine(getrf_batched)(handle, n, factors, n, pivots, infos, count),
            "getrfBatched");
      return check(typed.routine(getrs_batched)(handle, CUBLAS_OP_N, n, columns, factors, n, pivots,
                                                x, n, &refused, count),
                   "getrsBatched");
    }
    const auto one = typed.value({1});
    for (const cublasOperation_t op : {CUBLAS_OP_N, CUBLAS_OP_C}) {
      check(typed.routine(trsm_batched)(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, op,
                                        CUBLAS_DIAG_NON_UNIT, n, columns, &one, factors, n, x, n,
                                        count),
            "trsmBatched");
    }
  });
}

}  // namespace

void run(const BatchGemm& call, const Queueing& on) {
  const BlasMatrix a = as_blas_input(call.a).value();
  const BlasMatrix b = as_blas_input(call.b).value();
  const BlasMatrix c = as_blas_output(call.c).value();
  const Shape shape = call.c.shape();
  const Gemm each{call.a.type, call.c.type, shape.rows, shape.cols, call.a.shape().cols, {1},
                  a,           b,           {0},        c,          call.precision};
  const Members members{shape.count,
                        {member_stride(call.a), member_stride(call.b), member_stride(call.c)}};
  if ((is_half(each.type) || each.is_rounded()) && multiply_on_tensor_cores(each, on, members)) {
    return;
  }
  const ElementType sum = computed_type(each.type);
  call_cublas("gemmStridedBatched", sum, on, [&](cublasHandle_t handle, auto typed) {
    const auto one = typed.value({1});
    const auto zero = typed.value({0});
    const cudaDataType type = data_type(each.type);
    return cublasGemmStridedBatchedEx_64(
        handle, native(a.op), native(b.op), each.m, each.n, each.k, &one, typed.at(a.address), type,
        a.ld, members.strides[0], typed.at(b.address), type, b.ld, members.strides[1], &zero,
        typed.at(c.address), data_type(each.result_type), c.ld, members.strides[2], members.count,
        is_half(each.type) ? CUBLAS_COMPUTE_32F_PEDANTIC
                           : compute_type(sum, Precision::full, on.context.device),
        CUBLAS_GEMM_DEFAULT);
  });
}

void factorise_members(const Factorise& call, const Queueing& on) {
  const auto n = static_cast<int>(call.n);
  call_cublas("getrfBatched", call.type, on, [&]<class T>(cublasHandle_t handle, Typed<T> typed) {
    return typed.routine(getrf_batched)(
        handle, n, on.bindings.pointer<typename Typed<T>::Native*>(call.pointers.value()), n,
        on.bindings.pointer<int>(call.vector.value()), on.bindings.pointer<int>(call.info),
        static_cast<int>(call.count()));
  });
}

void reserve(const BatchSolve& call, const Queueing& on) {
  if (!call.lists) {
    return;
  }
  call.method == device::BatchMethod::cholesky
      ? reserve_cusolver(call.x.type, on.context, on.workspace)
      : reserve_cublas(on.context, on.workspace);
}

void run(const BatchSolve& call, const Queueing& on) {
  on.launch(0);
  if (call.lists) {
    call_vendor(call, on);
    on.launch(1);
  }
}

}  // namespace lazuli::detail::cuda_backend
