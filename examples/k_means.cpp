// Lloyd's algorithm: each point takes its nearest centre, and each centre moves to the mean of its
// points. Eigen repeats it point by point.
#include "placement.hpp"
#include "verdict.hpp"

using namespace lazuli;

namespace {

Eigen::MatrixXd by_hand(const Eigen::MatrixXd& points, Eigen::MatrixXd centres, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(centres.rows(), centres.cols());
    Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(centres.rows());
    for (const auto point : points.rowwise()) {
      Index nearest = 0;
      (centres.rowwise() - point).rowwise().squaredNorm().minCoeff(&nearest);
      sums.row(nearest) += point;
      ++counts(nearest);
    }
    centres = sums.array().colwise() / counts;
  }
  return centres;
}

}  // namespace

int main() try {
  constexpr Index n = 20000;
  constexpr Index dimensions = 8;
  constexpr Index k = 12;
  constexpr int rounds = 10;
  const Placement placement;

  // Clouds around k places, and k of their points to start from.
  const Matrix<double> places = 4 * randn<double>(k, dimensions, Seed{1});
  Matrix<double> X(n, dimensions, placement.device());
  X = places.rows(randi(0, k, n, Seed{2})) + randn<double>(n, dimensions, Seed{3});
  Matrix<double> start(k, dimensions);
  start = X.rows(randperm(n, Seed{4}).segment(0, k));

  Matrix<double> centres = start;
  Vector<Index> labels;
  for (int round = 0; round < rounds; ++round) {
    labels = argmin(sqdist(X, centres), per_row);
    centres = sum_by(X, labels, k) / each_col(bincount(labels, k));
  }

  std::cout << "The clusters have these sizes: " << bincount(labels, k).t() << '\n';
  Verdict verdict;
  verdict.check("k-means", centres,
                by_hand(to_reference(X).real(), to_reference(start).real(), rounds), 1e-12);
  return verdict.exit_code();
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
