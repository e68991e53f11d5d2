// Fits a function to 200,000 points with a Gaussian kernel. Its matrix would take 160 GB, and is
// never stored. The argument is another number of points.
#include "verdict.hpp"

using namespace lazuli;

namespace {

// Solves (K + penalty*I)*x = b by conjugate gradients.
Vector<float> solved(const Expression auto& K, float penalty, const Vector<float>& b) {
  Vector<float> x(b.size());
  Vector<float> r = b;
  Vector<float> p = b;
  const Graph iteration = capture([&] {
    const Vector<float> q = K * p + penalty * p;
    const Scalar<float> before = dot(r, r);
    const Scalar<float> step = before / dot(p, q);
    x += step * p;
    r -= step * q;
    p = r + dot(r, r) / before * p;
  });
  std::cout << "An iteration needs " << explain(iteration).temporary_bytes()
            << " bytes of temporaries.\n";
  for (int k = 0; k < 200 && norm(r) > 1e-4 * norm(b); ++k) {
    iteration();
  }
  return x;
}

}  // namespace

int main(int argc, char** argv) try {
  const Index n = argc > 1 ? std::stol(argv[1]) : 200'000;
  const float penalty = 1e-3F * static_cast<float>(n);
  const Matrix<float> X = randu<float>(n, 8, Seed{1});
  const Vector<float> y = sin(sum(X, per_row)) + 0.1 * randn<float>(n, Seed{2});

  const Vector<float> weights = solved(exp(-sqdist(X, X)), penalty, y);

  const Matrix<float> others = randu<float>(100, 8, Seed{3});
  const Vector<float> predicted = exp(-sqdist(others, X)) * weights;
  std::cout << "New points are predicted to within "
            << stddev(predicted - sin(sum(others, per_row))) << ".\n";

  // Eigen works out the first equations again.
  const Eigen::MatrixXd points = to_reference(X).real();
  const Eigen::VectorXd w = to_reference(weights).real();
  Eigen::VectorXd left_sides = penalty * w.head(std::min<Index>(n, 50));
  for (Index i = 0; i < left_sides.size(); ++i) {
    const Eigen::ArrayXd squares = (points.rowwise() - points.row(i)).rowwise().squaredNorm();
    left_sides(i) += w.dot((-squares).exp().matrix());
  }
  Verdict verdict;
  verdict.check("the fit", y.segment(0, left_sides.size()), left_sides, 1e-3);
  return verdict.exit_code();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
