// cuBLAS's routines for a packed, banded or triangular matrix and a vector.
#include <lazuli/codegen/cuda/native.hpp>
#include <lazuli/codegen/steps/blas_arguments.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

constexpr std::tuple copy_vector{&cublasScopy_64, &cublasDcopy_64, &cublasCcopy_64,
                                 &cublasZcopy_64};
constexpr std::tuple gbmv{&cublasSgbmv_64, &cublasDgbmv_64, &cublasCgbmv_64, &cublasZgbmv_64};
constexpr std::tuple symv{&cublasSsymv_64, &cublasDsymv_64, &cublasCsymv_64, &cublasZsymv_64};
constexpr std::tuple hemv{&cublasSsymv_64, &cublasDsymv_64, &cublasChemv_64, &cublasZhemv_64};
constexpr std::tuple hpmv{&cublasSspmv_64, &cublasDspmv_64, &cublasChpmv_64, &cublasZhpmv_64};
constexpr std::tuple hbmv{&cublasSsbmv_64, &cublasDsbmv_64, &cublasChbmv_64, &cublasZhbmv_64};
constexpr std::tuple trmv{&cublasStrmv_64, &cublasDtrmv_64, &cublasCtrmv_64, &cublasZtrmv_64};
constexpr std::tuple tpmv{&cublasStpmv_64, &cublasDtpmv_64, &cublasCtpmv_64, &cublasZtpmv_64};
constexpr std::tuple tbmv{&cublasStbmv_64, &cublasDtbmv_64, &cublasCtbmv_64, &cublasZtbmv_64};
constexpr std::tuple tpsv{&cublasStpsv_64, &cublasDtpsv_64, &cublasCtpsv_64, &cublasZtpsv_64};
constexpr std::tuple tbsv{&cublasStbsv_64, &cublasDtbsv_64, &cublasCtbsv_64, &cublasZtbsv_64};

// BLAS's arguments for the matrix.
template <class T>
struct LevelTwo {
  LevelTwo(const MappedMatrix& matrix, cublasHandle_t blas, Typed<T> in_types)
      : handle(blas),
        typed(in_types),
        a(matrix),
        stored(matrix.as_blas(element_type_of<T>).value()) {}

  // x = op(A)*x or inv(op(A))*x
  [[nodiscard]] cublasStatus_t in_place(const auto& of_packed, const auto& of_band,
                                        BlasVector x) const {
    const auto call = [&](const auto& family, auto... matrix) {
      const bool is_unit = a.reading.diagonal == device::OnDiagonal::unit;
      return typed.routine(family)(handle, native(a.triangle), native(stored.op),
                                   is_unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, a.band.rows,
                                   matrix..., typed.at(x.lowest), x.inc);
    };
    switch (a.kind.scheme) {
      case StorageScheme::packed:
        return call(of_packed, elements());
      case StorageScheme::band:
        return call(of_band, off_diagonals(), elements(), stored.ld);
      case StorageScheme::dense:
      case StorageScheme::sparse:
        break;
    }
    return call(trmv, elements(), stored.ld);
  }

  [[nodiscard]] cublasStatus_t multiply(const MappedProduct& product) const {
    const BlasVector x = as_blas_vector(product.x).value();
    const BlasVector y = as_blas_vector(product.y).value();
    const Index n = a.band.cols;
    const auto alpha = typed.value(product.alpha);
    const auto beta = typed.value(product.beta);
    const auto call = [&](const auto& family, auto... before_x) {
      return typed.routine(family)(handle, before_x..., typed.at(x.lowest), x.inc, &beta,
                                   typed.at(y.lowest), y.inc);
    };
    if (a.kind.fill == MatrixKind::general) {
      return call(gbmv, native(stored.op), a.band.rows, n, a.band.below, a.band.above, &alpha,
                  elements(), stored.ld);
    }
    if (a.kind.fill == MatrixKind::triangular) {
      check(typed.routine(copy_vector)(handle, n, typed.at(x.lowest), x.inc, typed.at(y.lowest),
                                       y.inc),
            "copy");
      return in_place(tpmv, tbmv, y);
    }
    switch (a.kind.scheme) {
      case StorageScheme::packed:
        return call(hpmv, native(a.triangle), n, &alpha, elements());
      case StorageScheme::band:
        return call(hbmv, native(a.triangle), n, off_diagonals(), &alpha, elements(), stored.ld);
      case StorageScheme::dense:
      case StorageScheme::sparse:
        break;
    }
    return call(a.kind.fill == MatrixKind::hermitian ? hemv : symv, native(a.triangle), n, &alpha,
                elements(), stored.ld);
  }

  [[nodiscard]] auto* elements() const { return typed.at(stored.address); }
  [[nodiscard]] Index off_diagonals() const { return a.band.below + a.band.above; }

  cublasHandle_t handle;
  Typed<T> typed;
  const MappedMatrix& a;
  BlasMatrix stored;
};

}  // namespace

void run(const MappedProduct& call, const Queueing& on) {
  call_cublas(name_of(routine_of(call.a.kind, Rank::column)), call.type, on,
              [&](cublasHandle_t handle, auto typed) {
                return LevelTwo(call.a, handle, typed).multiply(call);
              });
}

void run(const Substitution& call, const Queueing& on) {
  call_cublas("solve", call.type, on, [&](cublasHandle_t handle, auto typed) {
    return LevelTwo(call.a, handle, typed).in_place(tpsv, tbsv, as_blas_vector(call.x).value());
  });
}

}  // namespace lazuli::detail::cuda_backend
