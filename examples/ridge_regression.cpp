// Fits a linear model by the textbook formula, and prints what it becomes: no inverse is formed.
#include "verdict.hpp"

#include <Eigen/Cholesky>

using namespace lazuli;

int main() try {
  constexpr Index samples = 5000;
  constexpr Index features = 100;
  constexpr float penalty = 0.5F;
  const Matrix<float> X = randn<float>(samples, features);
  const Vector<float> y = X * linspace<float>(-1, 1, features) + 0.1 * randn<float>(samples);

  const auto fit = inv(spd(X.t() * X + penalty * eye())) * X.t() * y;
  Vector<float> weights;
  std::cout << explain(weights, fit);
  weights = fit;

  const Eigen::MatrixXcd x = to_reference(X);
  Eigen::MatrixXcd normal = x.adjoint() * x;
  normal.diagonal().array() += penalty;
  Verdict verdict;
  verdict.check("the fit", weights, normal.llt().solve(x.adjoint() * to_reference(y)), 1e-5);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
