// Finds the three directions that noisy samples mostly lie in, from their covariance and by an SVD.
#include "verdict.hpp"

#include <Eigen/Eigenvalues>

using namespace lazuli;

int main() try {
  constexpr Index samples = 2000;
  constexpr Index features = 40;
  constexpr Index kept = 3;
  Matrix<double> X = randn<double>(samples, kept) * randn<double>(kept, features) +
                     0.1 * randn<double>(samples, features) + 5;
  X -= each_row(mean(X, per_col));

  const auto [variances, directions] = eigh(X.t() * X / (samples - 1));
  const auto leading = directions.block(0, features - kept, features, kept);
  const Matrix<double> projected = X * leading * leading.t();
  std::cout << kept << " of " << features << " components hold "
            << (100 * sum(variances.segment(features - kept, kept)) / sum(variances)).value()
            << "% of the variance.\n";

  const auto [U, s, V] = svd(X);
  const auto truncated = U.block(0, 0, samples, kept) * diagmat(s.segment(0, kept)) *
                         V.block(0, 0, features, kept).t();

  const Eigen::MatrixXd x = to_reference(X).real();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spectrum(x.transpose() * x);
  const Eigen::MatrixXd basis = spectrum.eigenvectors().rightCols(kept);
  const Eigen::MatrixXd expected = x * basis * basis.transpose();
  Verdict verdict;
  verdict.check("the projection by eigh", projected, expected, 1e-12);
  verdict.check("the projection by svd", truncated, expected, 1e-12);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
