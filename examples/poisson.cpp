// Solves Poisson's equation -(u_xx + u_yy) = f on the unit square, with u = 0 round its edge, and
// draws u as a PGM picture: poisson [points on a side] [picture.pgm]
#include "picture.hpp"
#include "placement.hpp"

#include <iostream>
#include <numbers>

using namespace lazuli;

int main(int argc, char** argv) try {
  const Index n = argc > 1 ? std::stol(argv[1]) : 1000;
  const std::string path = argc > 2 ? argv[2] : "poisson.pgm";
  const double h = 1.0 / static_cast<double>(n + 1);
  const Placement placement;

  const auto line = tridiag(-ones<double>(n - 1), 2 * ones<double>(n), -ones<double>(n - 1));
  const auto differences = kron(line, eye<double>(n)) + kron(eye<double>(n), line);
  const auto A = Sparse<double>(differences / (h * h)).to(placement.device());

  // The exact solution is g(x) g(y), so f follows from g and its second derivative.
  constexpr double k = 4 * std::numbers::pi;
  const Vector<double> t = linspace<double>(h, 1 - h, n);
  const Vector<double> g = t % sin(k * t);
  const Vector<double> g2 = 2 * k * cos(k * t) - k * k * g;
  const Matrix<double> f = -(g2 * g.t() + g * g2.t());

  const auto [u, iterations, residual] =
      cg(A, reshape(f, n * n, 1).col(0), {.tolerance = 1e-8, .progress = progress_bar});
  const auto U = reshape(u, n, n);
  write_picture(path, cast<float>(255 * (U - min(U)) / (max(U) - min(U))));

  // The differences are of the second order.
  const double error = (norm(U - g * g.t()) / norm(U)).value();
  std::cout << "Wrote " << path << ". " << A.rows() << " unknowns took " << iterations
            << " iterations on " << u.device() << ", and the relative error is " << error << '\n';
  return error < k * k * h * h / 4 ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
