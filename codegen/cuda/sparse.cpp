// cuSPARSE's product, a column at a time: only that routine gives the same bits on every run, and
// only without a transpose.
#include <lazuli/codegen/cuda/native.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

auto described(const ArrayRef& matrix, Index column, const Bindings& bindings) {
  std::byte* first = bindings.pointer<std::byte>(matrix.address) +
                     matrix.strided.offset(0, column) * size_of(matrix.type);
  return cusparse::made_by<cusparseDnVecDescr_t, cusparseDestroyDnVec>(
      "cusparseCreateDnVec", cusparseCreateDnVec, matrix.shape().rows, first,
      data_type(matrix.type));
}

cusparse::Csr described(const SparseProduct& call, const Bindings& bindings) {
  return cusparse::described(bindings.sparse(call.rows).arrays(call.rows.order),
                             bindings.pointer(call.a), call.a.type);
}

// The product and its query differ only in their last argument.
void call_spmv(const auto& routine, cusparseHandle_t handle, const SparseProduct& call,
               Index column, const Bindings& bindings, auto* last) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    alignas(sizeof(T)) const T alpha = bindings.value<T>(call.alpha);
    alignas(sizeof(T)) const T beta = bindings.value<T>(call.beta);
    cusparse::check(
        routine(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, described(call, bindings).get(),
                described(call.x, column, bindings).get(), &beta,
                described(call.y, column, bindings).get(), data_type(call.type),
                CUSPARSE_SPMV_CSR_ALG2, last),
        "cusparseSpMV");
  });
}

}  // namespace

void reserve(const SparseProduct& call, const Queueing& on) {
  Context& context = on.context;
  if (!context.sparse) {
    context.sparse = cusparse::make_context();
  }
  // The stream of the last product may be gone.
  cusparse::check(
      cusparseSetStream(context.sparse.get(), Queue::current(context.device).lane().stream),
      "cusparseSetStream");
  std::size_t bytes = 0;
  call_spmv(cusparseSpMV_bufferSize, context.sparse.get(), call, 0, on.bindings, &bytes);
  on.workspace.general.reserve(static_cast<Index>(bytes));
}

void run(const SparseProduct& call, const Queueing& on) {
  cusparseHandle_t handle = on.context.sparse.get();
  cusparse::check(cusparseSetStream(handle, on.stream), "cusparseSetStream");
  for (Index column = 0; column < call.y.shape().cols; ++column) {
    call_spmv(cusparseSpMV, handle, call, column, on.bindings, on.workspace.general.data());
  }
}

}  // namespace lazuli::detail::cuda_backend
