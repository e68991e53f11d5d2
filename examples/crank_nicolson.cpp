// Solves u_t = u_xx on a million points by Crank and Nicolson's method, with both ends held at 0.
// Each step is one tridiagonal solve. A sine only decays, so the exact solution is known.
#include <lazuli/lazuli.hpp>

#include <iostream>
#include <numbers>

using namespace lazuli;

int main() try {
  constexpr Index n = 1'000'000;
  constexpr int steps = 40;
  constexpr double dx = 1.0 / (n + 1);
  constexpr double dt = 1e-9;

  const Vector<double> x = linspace<double>(dx, 1 - dx, n);
  const auto wave = [&](double half_periods, double t) {
    const double k = half_periods * std::numbers::pi;
    return std::exp(-k * k * t) * sin(k * x);
  };
  const auto exact = [&](double t) { return wave(1, t) + wave(1000, t); };

  const Vector<double> beside = ones<double>(n - 1);
  const Vector<double> middle = -2 * ones<double>(n);
  const auto half_step = dt / (2 * dx * dx) * tridiag(beside, middle, beside);
  const auto factors = chol(eye() - half_step);

  Vector<double> u = exact(0);
  std::cout << explain(u, factors.solve(u + half_step * u));
  for (int step = 0; step < steps; ++step) {
    u = factors.solve(u + half_step * u);
  }

  // The short wave has lost a third of its height.
  const double error = (norm(u - exact(steps * dt)) / norm(u)).value();
  std::cout << "The relative error against the exact solution is " << error << '\n';
  return error < 1e-5 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
