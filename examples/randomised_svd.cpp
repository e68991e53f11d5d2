// Finds the leading singular triplets of a large matrix from a random sketch of its range.
#include "verdict.hpp"

#include <Eigen/Eigenvalues>

using namespace lazuli;

int main() try {
  constexpr Index rows = 4000;
  constexpr Index cols = 300;
  constexpr Index wanted = 10;
  constexpr Index sketched = 2 * wanted;
  const Matrix<double> A = randn<double>(rows, cols) * diagmat(pow(0.7, arange<double>(cols))) *
                           randn<double>(cols, cols);

  // Each pass through A.t() and A widens the lead of the large singular values.
  Matrix<double> Q = qr(A * randn<double>(cols, sketched)).Q();
  for (int pass = 0; pass < 2; ++pass) {
    Q = qr(A * qr(A.t() * Q).Q()).Q();
  }
  const auto [U, s, V] = svd(Q.t() * A);
  const Matrix<double> truncated = Q * U.block(0, 0, sketched, wanted) *
                                   diagmat(s.segment(0, wanted)) * V.block(0, 0, cols, wanted).t();
  std::cout << "Rank " << wanted << " leaves " << (100 * norm(A - truncated) / norm(A)).value()
            << "% of the matrix's norm.\n";

  const Eigen::MatrixXd a = to_reference(A).real();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(a.transpose() * a);
  const Eigen::VectorXd values = spectrum.eigenvalues().tail(wanted).reverse().cwiseSqrt();
  const Eigen::MatrixXd basis = spectrum.eigenvectors().rightCols(wanted);
  Verdict verdict;
  verdict.check("the spectrum", s.segment(0, wanted), values, 1e-10);
  verdict.check("the truncated matrix", truncated, Eigen::MatrixXd(a * basis * basis.transpose()),
                1e-6);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
