// A two-layer network learns in which of three rings a point lies. One step of gradient descent is
// captured, and each replay draws a new batch on the device.
#include "verdict.hpp"

using namespace lazuli;

namespace {

constexpr Index hidden = 32;
constexpr Index rings = 3;
constexpr Index batch = 256;

// Each column is a point.
Matrix<float> random_points(Index count) { return 2 * randu<float>(2, count) - 1; }

auto ring_of(const Matrix<float>& X) { return cast<Index>(min(2.2 * norm(X, per_col), rings - 1)); }

struct Network {
  Matrix<float> W1 = 2 * randn<float>(hidden, 2, Seed{1});
  Vector<float> b1 = randn<float>(hidden, Seed{2});
  Matrix<float> W2 = 0.1 * randn<float>(rings, hidden, Seed{3});
  Vector<float> b2 = zeros<float>(rings);

  [[nodiscard]] auto features(const Matrix<float>& X) const { return tanh(W1 * X + each_col(b1)); }
  [[nodiscard]] auto scores(const MatrixExpression auto& H) const { return W2 * H + each_col(b2); }

  // On the cross-entropy of the scores' softmax. All the gradients come before any weight changes.
  void descend(const Matrix<float>& X, float rate) {
    const auto S = scores(features(X));
    const auto loss = mean(logsumexp(S, per_col) - take_along(S, ring_of(X), per_col));
    const Network slope{grad(loss, W1), grad(loss, b1), grad(loss, W2), grad(loss, b2)};
    W1 -= rate * slope.W1;
    b1 -= rate * slope.b1;
    W2 -= rate * slope.W2;
    b2 -= rate * slope.b2;
  }

  [[nodiscard]] double accuracy(const Matrix<float>& X) const {
    return mean(argmax(scores(features(X)), per_col) == ring_of(X)).value();
  }
};

}  // namespace

int main() {
  Network net;
  const Matrix<float> unseen = random_points(4000);
  const Graph step = capture([&] { net.descend(random_points(batch), 0.5F); });
  for (int done = 0; done <= 3000; ++done) {
    if (done % 1000 == 0) {
      std::cout << "after " << done << " steps, the accuracy is " << net.accuracy(unseen) << '\n';
    }
    step();
  }

  const auto layer = [](const auto& W, const Eigen::MatrixXcd& in,
                        const auto& b) -> Eigen::MatrixXcd {
    return (to_reference(W) * in).colwise() + to_reference(b).col(0);
  };
  const Eigen::MatrixXcd H = layer(net.W1, to_reference(unseen), net.b1).array().tanh();
  Verdict verdict;
  verdict.check("the trained network", net.scores(net.features(unseen)), layer(net.W2, H, net.b2),
                1e-5);
  return net.accuracy(unseen) > 0.9 ? verdict.exit_code() : EXIT_FAILURE;
}
