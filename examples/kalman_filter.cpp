// Tracks a point that moves in a plane, from noisy positions. The step is written as in a textbook
// and captured, so on a GPU it replays as one graph and the host never waits.
#include "verdict.hpp"

#include <Eigen/LU>

using namespace lazuli;

int main() try {
  constexpr Index steps = 200;
  constexpr double dt = 0.1;
  // The state is two positions and their velocities.
  const Matrix<double> F{{1, 0, dt, 0}, {0, 1, 0, dt}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  const Matrix<double> H{{1, 0, 0, 0}, {0, 1, 0, 0}};
  const Matrix<double> Q = 1e-4 * eye<double>(4);
  const Matrix<double> R = 0.25 * eye<double>(2);
  const Vector<double> velocity{1, -0.5};
  const Matrix<double> seen =
      velocity * linspace<double>(dt, dt * steps, steps).t() + 0.5 * randn<double>(2, steps);

  Vector<double> x(4);
  Vector<double> z(2);
  Matrix<double> P = 10 * eye<double>(4);
  Matrix<double> K(4, 2);
  const Graph step = capture([&] {
    x = F * x;
    P = F * P * F.t() + Q;
    K = P * H.t() * inv(spd(H * P * H.t() + R));
    x += K * (z - H * x);
    P = (eye() - K * H) * P;
  });
  for (Index k = 0; k < steps; ++k) {
    z = seen.col(k);
    step();
  }
  std::cout << "The velocity is (1, -0.5), and its estimate (" << x.at(2) << ", " << x.at(3)
            << ").\n";

  const Eigen::MatrixXcd f = to_reference(F);
  const Eigen::MatrixXcd h = to_reference(H);
  Eigen::MatrixXcd state = Eigen::MatrixXcd::Zero(4, 1);
  Eigen::MatrixXcd p = 10 * Eigen::MatrixXcd::Identity(4, 4);
  for (Index k = 0; k < steps; ++k) {
    p = f * p * f.adjoint() + to_reference(Q);
    const Eigen::MatrixXcd gain =
        p * h.adjoint() * (h * p * h.adjoint() + to_reference(R)).inverse();
    state = f * state + gain * (to_reference(seen.col(k)) - h * f * state);
    p -= gain * h * p;
  }
  Verdict verdict;
  verdict.check("the state", x, state, 1e-10);
  verdict.check("the covariance", P, p, 1e-10);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
