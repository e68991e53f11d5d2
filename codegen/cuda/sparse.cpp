// cuSPARSE's product, a column at a time: only that routine gives the same bits on every run, and
// only without a transpose.
#include <lazuli/codegen/cuda/native.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

void check_cusparse(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED) {
    throw OutOfMemory(text('[', call, "] cuSPARSE could not allocate its memory"));
  }
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw DeviceError(text('[', call, "] ", cusparseGetErrorString(status)));
  }
}

template <auto Destroy>
struct DestroyDescriptor {
  void operator()(auto* descriptor) const {
    gpu::check_release(Destroy(descriptor) == CUSPARSE_STATUS_SUCCESS, "a cuSPARSE descriptor");
  }
};

auto described(const SparseProduct& call, const Bindings& bindings) {
  const auto [starts, cols, values] = bindings.rows_of(call);
  const Shape shape = call.sparsity.shape;
  cusparseSpMatDescr_t matrix = nullptr;
  check_cusparse(cusparseCreateCsr(&matrix, shape.rows, shape.cols, call.sparsity.nonzeros, starts,
                                   cols, values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                                   CUSPARSE_INDEX_BASE_ZERO, data_type(call.stored_type)),
                 "cusparseCreateCsr");
  return std::unique_ptr<cusparseSpMatDescr, DestroyDescriptor<cusparseDestroySpMat>>(matrix);
}

auto described(const ArrayRef& matrix, Index column, const Bindings& bindings) {
  std::byte* first = bindings.pointer<std::byte>(matrix.address) +
                     matrix.strided.offset(0, column) * size_of(matrix.type);
  cusparseDnVecDescr_t vector = nullptr;
  check_cusparse(cusparseCreateDnVec(&vector, matrix.shape().rows, first, data_type(matrix.type)),
                 "cusparseCreateDnVec");
  return std::unique_ptr<cusparseDnVecDescr, DestroyDescriptor<cusparseDestroyDnVec>>(vector);
}

// The product and its query differ only in their last argument.
void call_spmv(const auto& routine, cusparseHandle_t handle, const SparseProduct& call,
               Index column, const Bindings& bindings, auto* last) {
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    alignas(sizeof(T)) const T alpha = bindings.value<T>(call.alpha);
    alignas(sizeof(T)) const T beta = bindings.value<T>(call.beta);
    check_cusparse(
        routine(handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &alpha, described(call, bindings).get(),
                described(call.x, column, bindings).get(), &beta,
                described(call.y, column, bindings).get(), data_type(call.type),
                CUSPARSE_SPMV_CSR_ALG2, last),
        "cusparseSpMV");
  });
}

}  // namespace

cusparseHandle_t SparseHandle::get() {
  if (!handle_) {
    cusparseHandle_t handle = nullptr;
    check_cusparse(cusparseCreate(&handle), "cusparseCreate");
    handle_.reset(handle);
  }
  return handle_.get();
}

void SparseHandle::Destroy::operator()(cusparseHandle_t handle) const {
  gpu::check_release(cusparseDestroy(handle) == CUSPARSE_STATUS_SUCCESS, "cusparseDestroy");
}

void reserve(const SparseProduct& call, const Queueing& on) {
  Context& context = on.context;
  // The stream of the last product may be gone.
  check_cusparse(
      cusparseSetStream(context.sparse.get(), Queue::current(context.device).lane().stream),
      "cusparseSetStream");
  std::size_t bytes = 0;
  call_spmv(cusparseSpMV_bufferSize, context.sparse.get(), call, 0, on.bindings, &bytes);
  on.workspace.general.reserve(static_cast<Index>(bytes));
}

void run(const SparseProduct& call, const Queueing& on) {
  cusparseHandle_t handle = on.context.sparse.get();
  check_cusparse(cusparseSetStream(handle, on.stream), "cusparseSetStream");
  for (Index column = 0; column < call.y.shape().cols; ++column) {
    call_spmv(cusparseSpMV, handle, call, column, on.bindings, on.workspace.general.data());
  }
}

}  // namespace lazuli::detail::cuda_backend
