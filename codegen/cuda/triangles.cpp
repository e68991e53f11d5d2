// cuBLAS's routines that read or write one triangle.
#include <lazuli/codegen/cuda/native.hpp>

namespace lazuli::detail::cuda_backend {
namespace {

constexpr std::tuple syrk{&cublasSsyrk_64, &cublasDsyrk_64, &cublasCsyrk_64, &cublasZsyrk_64};
constexpr std::tuple herk{&cublasSsyrk_64, &cublasDsyrk_64, &cublasCherk_64, &cublasZherk_64};
constexpr std::tuple syrkx{&cublasSsyrkx_64, &cublasDsyrkx_64, &cublasCsyrkx_64, &cublasZsyrkx_64};
constexpr std::tuple herkx{&cublasSsyrkx_64, &cublasDsyrkx_64, &cublasCherkx_64, &cublasZherkx_64};
constexpr std::tuple syr2k{&cublasSsyr2k_64, &cublasDsyr2k_64, &cublasCsyr2k_64, &cublasZsyr2k_64};
constexpr std::tuple her2k{&cublasSsyr2k_64, &cublasDsyr2k_64, &cublasCher2k_64, &cublasZher2k_64};
constexpr std::tuple symm{&cublasSsymm_64, &cublasDsymm_64, &cublasCsymm_64, &cublasZsymm_64};
constexpr std::tuple hemm{&cublasSsymm_64, &cublasDsymm_64, &cublasChemm_64, &cublasZhemm_64};
constexpr std::tuple trmm{&cublasStrmm_64, &cublasDtrmm_64, &cublasCtrmm_64, &cublasZtrmm_64};
constexpr std::tuple trsm{&cublasStrsm_64, &cublasDtrsm_64, &cublasCtrsm_64, &cublasZtrsm_64};

cublasSideMode_t side_of(Side side) {
  return side == Side::left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
}

cublasDiagType_t diag_of(const BlasTriangle& a) {
  return a.form.diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT;
}

template <class T>
cublasStatus_t update_triangle(const Syrk& call, cublasHandle_t handle, Typed<T> typed) {
  const auto alpha = typed.value(call.alpha);
  const auto beta = typed.value(call.beta);
  const auto real_alpha = typed.real_value(call.alpha);
  const auto real_beta = typed.real_value(call.beta);
  const auto of_one = [&](const auto& family, const auto* scale, const auto* old) {
    return typed.routine(family)(handle, native(call.triangle()), native(call.a.op), call.n, call.k,
                                 scale, typed.at(call.a.address), call.a.ld, old,
                                 typed.at(call.c.address), call.c.ld);
  };
  const auto of_two = [&](const auto& family, const auto* old) {
    return typed.routine(family)(handle, native(call.triangle()), native(call.a.op), call.n, call.k,
                                 &alpha, typed.at(call.a.address), call.a.ld,
                                 typed.at(call.b.address), call.b.ld, old, typed.at(call.c.address),
                                 call.c.ld);
  };
  const bool is_hermitian = call.symmetry == Symmetry::hermitian;
  if (call.update == Update::rank_k) {
    return is_hermitian ? of_one(herk, &real_alpha, &real_beta) : of_one(syrk, &alpha, &beta);
  }
  const bool is_sum = call.update == Update::rank_2k;
  return is_hermitian ? of_two(is_sum ? her2k : herkx, &real_beta)
                      : of_two(is_sum ? syr2k : syrkx, &beta);
}

}  // namespace

void run(const Syrk& call, const Queueing& on) {
  if (call.update == Update::product && call.type == ElementType::float32 &&
      on.context.machine.quirks.float_syrkx_is_wrong) {
    Syrk halves = call;  // A*B' = (A*B' + B*A')/2, where it is symmetric
    halves.update = Update::rank_2k;
    halves.alpha.constant /= 2;
    return run(halves, on);
  }
  call_cublas("syrk", call.type, on, [&](cublasHandle_t handle, auto typed) {
    return update_triangle(call, handle, typed);
  });
  if (!call.only) {
    on.launch(0);  // which mirrors the triangle
  }
}

void run(const Trmm& call, const Queueing& on) {
  const BlasMatrix& a = call.a.matrix;
  const cublasFillMode_t triangle = native(call.a.form.triangle);
  call_cublas(call.symmetry ? "symm" : "trmm", call.type, on, [&](auto handle, auto typed) {
    const auto alpha = typed.value(call.alpha);
    if (!call.symmetry) {
      return typed.routine(trmm)(handle, side_of(call.side), triangle, native(a.op),
                                 diag_of(call.a), call.m, call.n, &alpha, typed.at(a.address), a.ld,
                                 typed.at(call.b.address), call.b.ld, typed.at(call.c.address),
                                 call.c.ld);
    }
    const auto zero = typed.value({0});
    return typed.routine(call.symmetry == Symmetry::hermitian ? hemm : symm)(
        handle, side_of(call.side), triangle, call.m, call.n, &alpha, typed.at(a.address), a.ld,
        typed.at(call.b.address), call.b.ld, &zero, typed.at(call.c.address), call.c.ld);
  });
}

void run(const Trsm& call, const Queueing& on) {
  const BlasMatrix& a = call.a.matrix;
  call_cublas("trsm", call.type, on, [&](cublasHandle_t handle, auto typed) {
    const auto one = typed.value({1});
    return typed.routine(trsm)(handle, side_of(call.side), native(call.a.form.triangle),
                               native(a.op), diag_of(call.a), call.m, call.n, &one,
                               typed.at(a.address), a.ld, typed.at(call.b.address), call.b.ld);
  });
}

}  // namespace lazuli::detail::cuda_backend
