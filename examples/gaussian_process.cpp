// Fits a Gaussian process to noisy samples of a wave, by climbing the gradient of its likelihood.
// The gradient goes through a Cholesky factorisation, which it shares with the likelihood.
#include "verdict.hpp"

#include <Eigen/Cholesky>

using namespace lazuli;

namespace {

constexpr Index samples = 300;
constexpr double true_noise = 0.1;

struct Process {
  // The logarithms of the height, the length scale and the noise, so that all three stay positive.
  Vector<double> logs{0, 0, 0};

  [[nodiscard]] auto parameter(Index k) const { return exp(sum(logs.segment(k, 1))); }
  [[nodiscard]] auto kernel(const Matrix<double>& X, const Matrix<double>& Y) const {
    return pow(parameter(0), 2) * exp(-sqdist(X, Y) / (2 * pow(parameter(1), 2)));
  }
  [[nodiscard]] auto covariance(const Matrix<double>& X) const {
    return spd(kernel(X, X) + pow(parameter(2), 2) * eye());
  }
};

}  // namespace

int main() {
  const Matrix<double> X = 6 * randu<double>(samples, 1, Seed{1});
  const Vector<double> y = sin(2 * X.col(0)) + true_noise * randn<double>(samples, Seed{2});

  Process process;
  const auto K = process.covariance(X);
  const auto likelihood = -0.5 * (dot(y, solve(K, y)) + logdet(K));
  Vector<double> velocity(3);
  const Graph step = capture([&] {
    velocity = 0.8 * velocity + grad(likelihood, process.logs);
    process.logs += clamp(0.5 * velocity / samples, -0.1, 0.1);
  });
  for (int done = 0; done <= 150; ++done) {
    if (done % 50 == 0) {
      std::cout << "after " << done << " steps, the log-likelihood is " << likelihood
                << ", and the noise " << process.parameter(2) << '\n';
    }
    step();
  }

  const Matrix<double> others = linspace<double>(0.5, 5.5, 50);
  const Vector<double> predicted = process.kernel(others, X) * solve(K, y);
  std::cout << "The wave is predicted to within " << max(abs(predicted - sin(2 * others.col(0))))
            << ".\n";

  Verdict verdict;
  verdict.check(
      "the prediction", predicted,
      to_reference(process.kernel(others, X)) * to_reference(K).llt().solve(to_reference(y)), 1e-8);
  const bool has_found_noise = std::abs(process.parameter(2).value() / true_noise - 1) < 0.2;
  return has_found_noise ? verdict.exit_code() : EXIT_FAILURE;
}
