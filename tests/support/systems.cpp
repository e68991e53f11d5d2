#include "systems.hpp"

#include <Eigen/LU>

namespace support {
namespace {

Reference noise(Index rows, Index cols, bool is_complex) {
  return is_complex ? fractions<cfloat>(rows, cols) : fractions<float>(rows, cols);
}

Reference rounded(const Reference& a) { return a.cast<cfloat>().cast<Wide>(); }

// Beyond the largest singular value of the noise.
Reference dominant_diagonal(Index rows, Index cols) {
  return std::ceil(4 * std::sqrt(static_cast<long double>(std::max(rows, cols)))) *
         Reference::Identity(rows, cols);
}

}  // namespace

Reference well_conditioned(Index rows, Index cols, bool is_complex) {
  const Reference a = noise(rows, cols, is_complex) + dominant_diagonal(rows, cols);
  // A cycle, so that the permutation is not its own inverse.
  return rounded(
      Reference::NullaryExpr(rows, cols, [&](Index i, Index j) { return a((i + 1) % rows, j); }));
}

Reference positive_definite(Index order, bool is_complex) {
  const Reference a = noise(order, order, is_complex);
  return rounded((a + a.adjoint()) / 2.0L + dominant_diagonal(order, order));
}

template <class T>
lazuli::Matrix<T> matrix_of(const Reference& value, lazuli::Layout layout) {
  std::vector<T> host;
  for (const Wide element : value.reshaped()) {
    host.push_back(lazuli::detail::narrow<T>(cdouble(element)));
  }
  lazuli::Matrix<T> matrix(value.rows(), value.cols(), layout);
  matrix = lazuli::matrix_view(host.data(), value.rows(), value.cols());
  return matrix;
}

template lazuli::Matrix<float> matrix_of(const Reference&, lazuli::Layout);
template lazuli::Matrix<double> matrix_of(const Reference&, lazuli::Layout);
template lazuli::Matrix<cfloat> matrix_of(const Reference&, lazuli::Layout);
template lazuli::Matrix<cdouble> matrix_of(const Reference&, lazuli::Layout);

Reference triangle_of(const Reference& a, lazuli::Triangle triangle, lazuli::Diag diag) {
  return Reference::NullaryExpr(a.rows(), a.cols(), [&](Index i, Index j) {
    if (i == j) {
      return diag == lazuli::unit_diag ? Wide(1) : a(i, j);
    }
    return (i < j) == (triangle == lazuli::upper) ? a(i, j) : Wide(0);
  });
}

Reference inverse_of(const Reference& a) {
  if (a.rows() > a.cols()) {
    return inverse_of(a.adjoint() * a) * a.adjoint();
  }
  return a.partialPivLu().inverse();
}

Wide determinant_of(const Reference& a) { return a.partialPivLu().determinant(); }

long double one_norm(const Reference& a) {
  return a.cwiseAbs().colwise().sum().maxCoeff<Eigen::PropagateNaN>();
}

}  // namespace support
