// Solves u_t = u_xx + u_yy on a periodic square in one spectral step. A narrow Gaussian stays one,
// so the exact solution is known.
#include <lazuli/lazuli.hpp>

#include <iostream>
#include <numbers>

using namespace lazuli;

int main() try {
  constexpr Index rows = 256;
  constexpr Index cols = 384;
  constexpr double side = 10;
  constexpr double start = 0.01;
  constexpr double duration = 0.1;

  // n numbers one apart, with 0 in the middle.
  const auto centred = [](Index n) {
    const double half = static_cast<double>(n) / 2;
    return linspace<double>(-half, half - 1, n);
  };
  const auto squared_length = [](const auto& x, const auto& y) {
    return each_col(x % x) + each_row(y % y);
  };
  const Matrix<double> r2 =
      squared_length(side / rows * centred(rows), side / cols * centred(cols));
  const auto exact = [&](double t) { return exp(-r2 / (4 * t)) / t; };

  constexpr double lowest = 2 * std::numbers::pi / side;
  const Vector<double> kx = lowest * ifftshift(centred(rows));
  const Vector<double> ky = lowest * ifftshift(centred(cols));

  const auto formula = real(idft2(dft2(exact(start)) % exp(-duration * squared_length(kx, ky))));
  Matrix<double> u;
  std::cout << explain(u, formula);
  u = formula;

  const double error = (norm(u - exact(start + duration)) / norm(u)).value();
  std::cout << "The relative error against the exact solution is " << error << '\n';
  return error < 1e-13 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
