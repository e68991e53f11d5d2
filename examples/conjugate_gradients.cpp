// Solves A*x = b for a packed, positive definite A. One iteration is captured, and the host looks
// at the residual only now and then.
#include "verdict.hpp"

using namespace lazuli;

namespace {

constexpr double tolerance = 1e-8;

// The second differences of 300 points.
Matrix<double> default_matrix() {
  const auto k = linspace<double>(1, 300, 300);
  return 2 * eye() - (abs(each_col(k) - each_row(k)) == 1);
}

Vector<double> conjugate_gradients(const Vector<double>& packed, const Vector<double>& b) {
  Vector<double> x(b.size());
  Vector<double> q(b.size());
  Vector<double> r = b;
  Vector<double> p = b;
  Scalar<double> rr = dot(r, r);
  Scalar<double> alpha;
  Scalar<double> beta;

  const Graph iteration = capture([&] {
    q = spmat(packed, upper) * p;
    // An exact solution may come between two looks at the residual, and then the steps are 0.
    alpha = where(rr > 0, rr / dot(p, q), 0);
    x += alpha * p;
    r -= alpha * q;
    beta = where(rr > 0, dot(r, r) / rr, 0);
    rr = dot(r, r);
    p = r + beta * p;
  });

  // The updated residual drifts from the true one, so it has to go further.
  const Scalar<double> goal = tolerance / 10 * norm(b);
  Index iterations = 0;
  while (iterations < 50 * b.size() && sqrt(rr) > goal) {
    for (int k = 0; k < 25; ++k, ++iterations) {
      iteration();
    }
  }
  std::cout << iterations << " iterations for " << b.size() << " unknowns, on " << x.device()
            << '\n';
  return x;
}

}  // namespace

int main(int argc, char** argv) try {
  const Matrix<double> A = argc > 1 ? load<Matrix<double>>(argv[1]) : default_matrix();
  const Vector<double> b = ones<double>(A.rows());
  const Vector<double> x = conjugate_gradients(pack(A, upper), b);

  Verdict verdict;
  verdict.check("the residual", relative_error(to_reference(A) * to_reference(x), to_reference(b)),
                tolerance);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
