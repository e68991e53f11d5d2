// Tracks a million targets in a plane, with a Kalman filter for each: track_targets [count]
#include <lazuli/lazuli.hpp>

#include <iostream>

using namespace lazuli;

int main(int argc, char** argv) try {
  const Index targets = argc > 1 ? std::stoll(argv[1]) : 1'000'000;
  constexpr int steps = 12;
  constexpr float drift = 0.1F;
  constexpr float noise = 2;

  // The state is a position and a velocity, and only the position is measured.
  const Matrix<float> F{{1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}, {0, 0, 0, 1}};
  const Matrix<float> H{{1, 0, 0, 0}, {0, 1, 0, 0}};
  const Matrix<float> Q = drift * drift * eye<float>(4);
  const Matrix<float> R = noise * noise * eye<float>(2);

  Batch<float> truth = 10 * randn<float>(targets, 4, 1);
  Batch<float> x(targets, 4, 1);
  Batch<float> P = zeros<float>(targets, 4, 4) + 100 * eye();
  Batch<float> K;

  // On a GPU, each line is one kernel.
  for (int step = 0; step < steps; ++step) {
    truth = F * truth + drift * randn<float>(targets, 4, 1);
    const Batch<float> z = H * truth + noise * randn<float>(targets, 2, 1);

    x = F * x;
    P = F * P * F.t() + Q;
    K = P * H.t() * inv(spd(H * P * H.t() + R));
    x += K * (z - H * x);
    P -= K * H * P;
  }
  std::cout << explain(K, P * H.t() * inv(spd(H * P * H.t() + R)));

  // A filter that is right knows its own error: this mean is then the size of the state.
  const float surprise = mean(dot(x - truth, solve(spd(P), x - truth))).value();
  std::cout << "The squared errors of " << targets
            << " targets, in units of their covariances, average " << surprise
            << ", and should average 4.\n";
  return std::abs(surprise - 4) < 15 / std::sqrt(static_cast<double>(targets)) ? EXIT_SUCCESS
                                                                               : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return EXIT_FAILURE;
}
