#include <lazuli/core/buffer.hpp>
#include <lazuli/core/caches.hpp>
#include <lazuli/core/error.hpp>
#include <lazuli/core/sparse/cusparse.hpp>
#include <lazuli/core/sparse/routines.hpp>
#include <lazuli/core/sparse/tiles.hpp>
#include <lazuli/core/sparse/triplets.hpp>
#include <lazuli/core/text.hpp>

namespace lazuli::detail {

void cusparse::check(cusparseStatus_t status, const char* call) {
  if (status == CUSPARSE_STATUS_ALLOC_FAILED || status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES) {
    throw OutOfMemory(text('[', call, "] cuSPARSE has no room for its work"));
  }
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw DeviceError(text('[', call, "] ", cusparseGetErrorString(status)));
  }
}

cusparse::Context cusparse::make_context() {
  return made_by<cusparseHandle_t, cusparseDestroy>("cusparseCreate", cusparseCreate);
}

cusparse::Csr cusparse::described(const CsrArrays& pattern, void* values, ElementType type) {
  return made_by<cusparseSpMatDescr_t, cusparseDestroySpMat>(
      "cusparseCreateCsr", cusparseCreateCsr, pattern.shape.rows, pattern.shape.cols,
      pattern.nonzeros(), pattern.starts.first(), pattern.cols.first(), values, CUSPARSE_INDEX_32I,
      CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, gpu::data_type(type));
}

namespace on_gpu {
namespace {

using cusparse::check;

// A context on the current stream of a matrix's device.
class Session {
 public:
  explicit Session(const CsrArrays& a) : device_(a.device()), current_(device_) {
    a.claim(Access::read_only);
    check(cusparseSetStream(context_.get(), Queue::current(device_).lane().stream),
          "cusparseSetStream");
  }

  [[nodiscard]] cusparseHandle_t handle() const { return context_.get(); }

  // It lasts as long as the session.
  void* workspace(std::size_t bytes) {
    workspaces_.push_back(std::make_unique<Buffer>(device_, static_cast<Index>(bytes) + 1));
    return workspaces_.back()->data();
  }

 private:
  Device device_;
  gpu::CurrentDevice current_;
  cusparse::Context context_ = cusparse::make_context();
  std::vector<std::unique_ptr<Buffer>> workspaces_;
};

int rows_of(const CsrArrays& a) { return static_cast<int>(a.shape.rows); }
int cols_of(const CsrArrays& a) { return static_cast<int>(a.shape.cols); }
int count_of(const CsrArrays& a) { return static_cast<int>(a.nonzeros()); }

// The starts of a result are found before the number of its entries.
CsrArrays with_entries(const CsrArrays& counted, Index nonzeros) {
  check_sparse_size(counted.shape, nonzeros);
  const auto room = [&](ElementType type) {
    return Region::uninitialised({nonzeros, 1}, type, col_major, counted.device());
  };
  return {counted.shape, counted.starts, room(int32_storage), room(counted.values.type())};
}

// `Native` is the vendor's name for the type of the elements.
template <class Native>
CsrArrays sum_by(const auto& query, const auto& routine, const CsrArrays& a, Native alpha,
                 const CsrArrays& b, Native beta) {
  Session session(a);
  b.claim(Access::read_only);
  const auto general = cusparse::made_by<cusparseMatDescr_t, cusparseDestroyMatDescr>(
      "cusparseCreateMatDescr", cusparseCreateMatDescr);
  // It refuses a null pointer, even to no entries.
  const auto cols = [](const CsrArrays& m) {
    return ints_of(m.nonzeros() > 0 ? m.cols : m.starts);
  };
  const auto values = [](const CsrArrays& m) {
    return reinterpret_cast<Native*>((m.nonzeros() > 0 ? m.values : m.starts).first());
  };
  CsrArrays c = CsrArrays::with_room(a.shape, 0, a.values.type(), a.device());
  const auto call = [&](const auto& function, auto last) {
    check(function(session.handle(), rows_of(a), cols_of(a), &alpha, general.get(), count_of(a),
                   values(a), ints_of(a.starts), cols(a), &beta, general.get(), count_of(b),
                   values(b), ints_of(b.starts), cols(b), general.get(), values(c),
                   ints_of(c.starts), cols(c), last),
          "cusparseXcsrgeam2");
  };
  std::size_t bytes = 0;
  call(query, &bytes);
  void* const workspace = session.workspace(bytes);
  int nonzeros = 0;
  check(cusparseXcsrgeam2Nnz(session.handle(), rows_of(a), cols_of(a), general.get(), count_of(a),
                             ints_of(a.starts), cols(a), general.get(), count_of(b),
                             ints_of(b.starts), cols(b), general.get(), ints_of(c.starts),
                             &nonzeros, workspace),
        "cusparseXcsrgeam2Nnz");
  c = with_entries(c, nonzeros);
  call(routine, workspace);
  return c;
}

CsrArrays product_by(cusparseSpGEMMAlg_t algorithm, const CsrArrays& a, const CsrArrays& b) {
  Session session(a);
  b.claim(Access::read_only);
  const ElementType type = a.values.type();
  CsrArrays c = CsrArrays::with_room({a.shape.rows, b.shape.cols}, 0, type, a.device());
  const cusparse::Csr left = cusparse::described(a, a.values.first(), type);
  const cusparse::Csr right = cusparse::described(b, b.values.first(), type);
  const cusparse::Csr result = cusparse::described(c, nullptr, type);
  const auto state = cusparse::made_by<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr>(
      "cusparseSpGEMM_createDescr", cusparseSpGEMM_createDescr);
  const auto call = [&](const auto& routine, auto... rest) {
    with_blas_type(type, [&]<class T>(T zero) {
      alignas(sizeof(T)) const std::array<T, 2> factors{1, zero};
      constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
      check(routine(session.handle(), plain, plain, &factors.front(), left.get(), right.get(),
                    &factors.back(), result.get(), gpu::data_type(type), algorithm, state.get(),
                    rest...),
            "cusparseSpGEMM");
    });
  };
  std::size_t bytes = 0;
  call(cusparseSpGEMM_workEstimation, &bytes, nullptr);
  call(cusparseSpGEMM_workEstimation, &bytes, session.workspace(bytes));
  if (algorithm == CUSPARSE_SPGEMM_ALG3) {
    constexpr float share_of_the_products = 0.1F;
    std::size_t to_estimate = 0;
    call(cusparseSpGEMM_estimateMemory, share_of_the_products, &to_estimate, nullptr, nullptr);
    call(cusparseSpGEMM_estimateMemory, share_of_the_products, &to_estimate,
         session.workspace(to_estimate), &bytes);
  } else {
    call(cusparseSpGEMM_compute, &bytes, nullptr);
  }
  call(cusparseSpGEMM_compute, &bytes, session.workspace(bytes));
  Shape shape;
  Index nonzeros = 0;
  check(cusparseSpMatGetSize(result.get(), &shape.rows, &shape.cols, &nonzeros),
        "cusparseSpMatGetSize");
  if (nonzeros > 0) {
    c = with_entries(c, nonzeros);
    check(cusparseCsrSetPointers(result.get(), c.starts.first(), c.cols.first(), c.values.first()),
          "cusparseCsrSetPointers");
    call(cusparseSpGEMM_copy);
  }
  return c;
}

// The conversion faults on an array that is not aligned to 16 bytes, as a user's may not be.
Region aligned(const Region& array) {
  if (reinterpret_cast<std::uintptr_t>(array.first()) % 16 == 0) {
    return array;
  }
  Region copy = Region::uninitialised(array.shape(), array.type(), col_major, array.device());
  gpu::copy(Queue::current(array.device()).lane(), copy.first(), array.first(),
            bytes_for(array.shape(), array.type()));
  return copy;
}

}  // namespace

CsrArrays transpose(const CsrArrays& a) {
  Session session(a);
  const CsrArrays from{a.shape, aligned(a.starts), aligned(a.cols), aligned(a.values)};
  const ElementType type = a.values.type();
  CsrArrays to = CsrArrays::with_room(a.shape.transposed(), a.nonzeros(), type, a.device());
  const auto call = [&](const auto& routine, auto last) {
    check(routine(session.handle(), rows_of(a), cols_of(a), count_of(a), from.values.first(),
                  ints_of(from.starts), ints_of(from.cols), to.values.first(), ints_of(to.starts),
                  ints_of(to.cols), gpu::data_type(type), CUSPARSE_ACTION_NUMERIC,
                  CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_CSR2CSC_ALG1, last),
          "cusparseCsr2cscEx2");
  };
  std::size_t bytes = 0;
  call(cusparseCsr2cscEx2_bufferSize, &bytes);
  call(cusparseCsr2cscEx2, session.workspace(bytes));
  return to;
}

CsrArrays sum(const CsrArrays& a, double beta, const CsrArrays& b) {
  const auto in_float = static_cast<float>(beta);
  const ElementType type = a.values.type();
  if (is_complex(type)) {
    return is_double_precision(type)
               ? sum_by<cuDoubleComplex>(cusparseZcsrgeam2_bufferSizeExt, cusparseZcsrgeam2, a,
                                         {1, 0}, b, {beta, 0})
               : sum_by<cuComplex>(cusparseCcsrgeam2_bufferSizeExt, cusparseCcsrgeam2, a, {1, 0}, b,
                                   {in_float, 0});
  }
  return is_double_precision(type)
             ? sum_by<double>(cusparseDcsrgeam2_bufferSizeExt, cusparseDcsrgeam2, a, 1, b, beta)
             : sum_by<float>(cusparseScsrgeam2_bufferSizeExt, cusparseScsrgeam2, a, 1, b, in_float);
}

// The fastest algorithm holds all the products of entries at once. The other takes a part at a
// time.
CsrArrays product(const CsrArrays& a, const CsrArrays& b) {
  try {
    const Attempt attempt;
    return product_by(CUSPARSE_SPGEMM_DEFAULT, a, b);
  } catch (const OutOfMemory&) {
    return product_by(CUSPARSE_SPGEMM_ALG3, a, b);
  }
}

void write_rows(const CsrArrays& a, int* rows) {
  const Session session(a);
  check(cusparseXcsr2coo(session.handle(), ints_of(a.starts), count_of(a), rows_of(a), rows,
                         CUSPARSE_INDEX_BASE_ZERO),
        "cusparseXcsr2coo");
}

Region tiles_of(const CsrArrays& a) {
  const gpu::CurrentDevice current(a.device());
  const Index tiles = tile_count(a.shape.rows, a.nonzeros());
  Region table = Region::uninitialised({2, tiles + 1}, int32_storage, col_major, a.device());
  a.claim(Access::read_only);
  gpu::check(static_cast<cudaError_t>(queue_tile_table(ints_of(a.starts), rows_of(a), tiles,
                                                       ints_of(table),
                                                       Queue::current(a.device()).lane().stream)),
             "the tiles of a sparse matrix");
  return table;
}

}  // namespace on_gpu
}  // namespace lazuli::detail
