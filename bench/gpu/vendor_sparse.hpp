// cuSPARSE's routines over lazuli's own arrays, with their analysis done beforehand.
#pragma once

#include "gpu_bench.hpp"

#include <cusparse.h>

namespace bench {

class VendorSparse {
 public:
  using Dense = lazuli::MatrixView<float>;

  explicit VendorSparse(const lazuli::Sparse<float>& S) : matrix_(S) {}

  // Y = S*X by each algorithm. They stay valid for as long as this does.
  std::vector<std::pair<std::string, Work>> products(const Dense& X, const Dense& Y) {
    if (X.cols() == 1) {
      return {{"SpMV, ALG1", times_vector(CUSPARSE_SPMV_CSR_ALG1, X, Y)},
              {"SpMV, ALG2", times_vector(CUSPARSE_SPMV_CSR_ALG2, X, Y)}};
    }
    return {{"SpMM, ALG1", times_matrix(CUSPARSE_SPMM_CSR_ALG1, X, Y)},
            {"SpMM, ALG2", times_matrix(CUSPARSE_SPMM_CSR_ALG2, X, Y)},
            {"SpMM, ALG3", times_matrix(CUSPARSE_SPMM_CSR_ALG3, X, Y)}};
  }

  // With the lower triangle.
  Work substitution(const Dense& b, const Dense& x) {
    cusparseSpMatDescr_t a = sparse();
    cusparseFillMode_t half = CUSPARSE_FILL_MODE_LOWER;
    check(cusparseSpMatSetAttribute(a, CUSPARSE_SPMAT_FILL_MODE, &half, sizeof half));
    const auto call =
        [handle = handle_, a, from = vector(b), to = vector(x),
         state = made<cusparseSpSVDescr_t>(cusparseSpSV_createDescr, cusparseSpSV_destroyDescr)](
            const auto& routine, auto... last) {
          check(routine(handle, plain, &one, a, from, to, CUDA_R_32F, CUSPARSE_SPSV_ALG_DEFAULT,
                        state, last...));
        };
    std::size_t bytes = 0;
    call(cusparseSpSV_bufferSize, &bytes);
    call(cusparseSpSV_analysis, workspace(bytes));
    return [call] { call(cusparseSpSV_solve); };
  }

 private:
  static constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

  template <class Handle>
  Handle made(const auto& create, auto destroy, auto... arguments) {
    Handle handle = nullptr;
    check(create(&handle, arguments...));
    owned_.emplace_back(handle, destroy);
    return handle;
  }

  void* workspace(std::size_t bytes) {
    return workspaces_.emplace_back(static_cast<Index>(bytes) + 1).data();
  }

  cusparseSpMatDescr_t sparse() {
    const lazuli::detail::CsrArrays& arrays = matrix_.entries()->arrays();
    return made<cusparseSpMatDescr_t>(
        cusparseCreateCsr, cusparseDestroySpMat, matrix_.rows(), matrix_.cols(), matrix_.nonzeros(),
        arrays.starts.first(), arrays.cols.first(), arrays.values.first(), CUSPARSE_INDEX_32I,
        CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_32F);
  }

  cusparseDnVecDescr_t vector(const Dense& x) {
    return made<cusparseDnVecDescr_t>(cusparseCreateDnVec, cusparseDestroyDnVec, x.rows(), x.data(),
                                      CUDA_R_32F);
  }

  cusparseDnMatDescr_t dense(const Dense& X) {
    return made<cusparseDnMatDescr_t>(
        cusparseCreateDnMat, cusparseDestroyDnMat, X.rows(), X.cols(), X.ld(), X.data(), CUDA_R_32F,
        X.layout() == lazuli::row_major ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
  }

  Work prepared(const auto& call, auto query, auto preprocess, auto routine) {
    std::size_t bytes = 0;
    call(query, &bytes);
    void* const room = workspace(bytes);
    call(preprocess, room);
    return [=] { call(routine, room); };
  }

  Work times_vector(cusparseSpMVAlg_t algorithm, const Dense& x, const Dense& y) {
    const auto call = [handle = handle_, a = sparse(), from = vector(x), to = vector(y), algorithm](
                          const auto& routine, auto last) {
      check(routine(handle, plain, &one, a, from, &zero, to, CUDA_R_32F, algorithm, last));
    };
    return prepared(call, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV);
  }

  Work times_matrix(cusparseSpMMAlg_t algorithm, const Dense& X, const Dense& Y) {
    const auto call = [handle = handle_, a = sparse(), from = dense(X), to = dense(Y), algorithm](
                          const auto& routine, auto last) {
      check(routine(handle, plain, plain, &one, a, from, &zero, to, CUDA_R_32F, algorithm, last));
    };
    return prepared(call, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM);
  }

  lazuli::Sparse<float> matrix_;
  std::vector<lazuli::Vector<bool>> workspaces_;
  std::vector<std::shared_ptr<void>> owned_;
  cusparseHandle_t handle_ = made<cusparseHandle_t>(cusparseCreate, cusparseDestroy);
};

}  // namespace bench
