// eigh and svd. Single precision is computed in double, which halves the time to compile them.
#include <lazuli/codegen/cpu/maps.hpp>
#include <lazuli/codegen/cpu/routines.hpp>

#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

namespace lazuli::detail::cpu_backend {
namespace {

template <class Wide>
struct Spectrum {
  Eigen::ComputationInfo info;
  DenseMatrix<Wide> left;
  Eigen::VectorXd values;
  DenseMatrix<Wide> right = {};
};

template <class Wide>
Spectrum<Wide> spectrum_of(const DenseMatrix<Wide>& a, Method method) {
  if (method == Method::eigh) {
    const Eigen::SelfAdjointEigenSolver<DenseMatrix<Wide>> found(a);
    return {found.info(), found.eigenvectors(), found.eigenvalues()};
  }
  // BDCSVD is faster, but in Eigen 3.4 it gives wrong results if singular values repeat.
  const Eigen::JacobiSVD<DenseMatrix<Wide>> found(a, Eigen::ComputeThinU | Eigen::ComputeThinV);
  return {found.info(), found.matrixU(), found.singularValues(), found.matrixV()};
}

}  // namespace

int find_spectrum(const Factorise& call, const Bindings& bindings) {
  bool converged = false;
  with_blas_type(call.type, [&]<class T>(T /*zero*/) {
    using Wide = std::conditional_t<is_complex_v<T>, std::complex<double>, double>;
    const MatrixMap<T> a = map_of<T>(call.a, call.m, call.n, bindings);
    const auto found = spectrum_of<Wide>(a.template cast<Wide>(), call.method);
    const bool is_svd = call.method == Method::svd;
    map_of<T>(is_svd ? BlasMatrix{call.u, call.m} : call.a, call.m, call.n, bindings) =
        found.left.template cast<T>();
    map_of<Real<T>>(BlasVector{call.line, 1}, call.n, bindings) =
        found.values.template cast<Real<T>>();
    if (is_svd) {
      map_of<T>({call.v_adjoint, call.n}, call.n, call.n, bindings) =
          found.right.adjoint().template cast<T>();
    }
    converged = found.info == Eigen::Success;
  });
  return converged ? 0 : 1;
}

}  // namespace lazuli::detail::cpu_backend
