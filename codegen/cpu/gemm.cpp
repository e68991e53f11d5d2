#include <lazuli/codegen/cpu/gemm.hpp>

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

template <class T>
void add_product(T alpha, const Operated<T>& a, const Operated<T>& b, MatrixMap<T> c) {
  with_op(a.op, a.stored, [&](const auto& left) {
    // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): Eigen frees its buffer in a destructor
    with_op(b.op, b.stored, [&](const auto& right) { c.noalias() += alpha * left * right; });
  });
}

template <class T>
using AddProduct = void(T, const Operated<T>&, const Operated<T>&, MatrixMap<T>);
template AddProduct<float> add_product;
template AddProduct<double> add_product;
template AddProduct<std::complex<float>> add_product;
template AddProduct<std::complex<double>> add_product;

void run(const Gemm& call, const Bindings& bindings) {
  if (is_half(call.type)) {
    return call.type == ElementType::float16 ? half_gemm<Eigen::half>(call, bindings)
                                             : half_gemm<Eigen::bfloat16>(call, bindings);
  }
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    MatrixMap<T> c = map_of<T>(call.c, call.m, call.n, bindings);
    scale_by_beta(c, bindings.value<T>(call.beta));
    add_product(bindings.value<T>(call.alpha), operated<T>(call.a, call.m, call.k, bindings),
                operated<T>(call.b, call.k, call.n, bindings), c);
  });
}

}  // namespace lazuli::detail::cpu_backend
