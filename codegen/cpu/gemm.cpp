#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

namespace lazuli::detail::cpu_backend {

namespace {

// Through float copies, which cost little beside the product.
template <class Half>
void half_gemm(const Gemm& call, const Bindings& bindings) {
  const auto widened = [&](const BlasMatrix& matrix, Index rows, Index cols) {
    DenseMatrix<float> wide;
    with_op(matrix.op, map_of<Half>(matrix, rows, cols, bindings),
            [&](const auto& stored) { wide = stored.template cast<float>(); });
    return wide;
  };
  const DenseMatrix<float> a = widened(call.a, call.m, call.k);
  const DenseMatrix<float> b = widened(call.b, call.k, call.n);
  const auto update = [&](auto&& c) {
    scale_by_beta(c, bindings.value<float>(call.beta));
    c.noalias() += bindings.value<float>(call.alpha) * a * b;
  };
  if (!is_half(call.result_type)) {
    return update(map_of<float>(call.c, call.m, call.n, bindings));
  }
  DenseMatrix<float> c = widened(call.c, call.m, call.n);
  update(c);
  map_of<Half>(call.c, call.m, call.n, bindings) = c.cast<Half>();
}

}  // namespace

// Eigen spreads a large product over the OpenMP threads by itself.
void run(const Gemm& call, const Bindings& bindings) {
  if (is_half(call.type)) {
    return call.type == ElementType::float16 ? half_gemm<Eigen::half>(call, bindings)
                                             : half_gemm<Eigen::bfloat16>(call, bindings);
  }
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    const T alpha = bindings.value<T>(call.alpha);
    MatrixMap<T> c = map_of<T>(call.c, call.m, call.n, bindings);
    scale_by_beta(c, bindings.value<T>(call.beta));
    with_op(call.a.op, map_of<T>(call.a, call.m, call.k, bindings), [&](const auto& a) {
      with_op(call.b.op, map_of<T>(call.b, call.k, call.n, bindings),
              // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): Eigen frees its buffer in a destructor
              [&](const auto& b) { c.noalias() += alpha * a * b; });
    });
  });
}

}  // namespace lazuli::detail::cpu_backend
