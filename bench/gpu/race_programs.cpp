#include "race.hpp"

#include <numbers>

namespace bench {
namespace {

using namespace lazuli;

// From -1 to 1. The peers draw the same numbers.
Matrix<float> drawn(Index rows, Index cols, unsigned seed) {
  return 2 * randu<float>(rows, cols, Seed{seed}) - 1;
}

Program k_means() {
  return [X = drawn(1 << 20, 32, 1)]() -> Matrix<double> {
    constexpr Index k = 256;
    Matrix<float> centres = X.block(0, 0, k, X.cols());
    capture([&] {
      const Vector<Index> labels = argmin(sqdist(X, centres), per_row);
      centres = sum_by(X, labels, k) / each_col(bincount(labels, k));
    })(20);
    return cast<double>(centres);
  };
}

Program logistic_regression() {
  Matrix<float> X = drawn(1 << 20, 128, 1);
  Vector<float> y = X * drawn(128, 1, 2).col(0) + 3 * drawn(1 << 20, 1, 3).col(0) > 0;
  return [X = std::move(X), y = std::move(y)]() -> Matrix<double> {
    Vector<float> w(X.cols());
    const auto z = X * w;
    const auto loss = mean(log1p(exp(z)) - y % z);
    capture([&] { w -= 2 * grad(loss, w); })(100);
    return cast<double>(w);
  };
}

Program kernel_ridge_regression() {
  return [X = drawn(100'000, 8, 1)]() -> Matrix<double> {
    const auto K = exp(-sqdist(X, X));
    Vector<float> x(X.rows());
    Vector<float> r = sin(sum(X, per_row));
    Vector<float> p = r;
    capture([&] {
      const Vector<float> q = K * p + 100 * p;
      const Scalar<float> before = dot(r, r);
      const Scalar<float> step = before / dot(p, q);
      x += step * p;
      r -= step * q;
      p = r + dot(r, r) / before * p;
    })(10);
    return cast<double>(x);
  };
}

Program sinkhorn() {
  constexpr Index n = 16'000;
  return [X = drawn(n, 3, 1), Y = drawn(n, 3, 2)]() -> Matrix<double> {
    const Matrix<float> gains = -sqdist(X, Y) / 0.05;
    Vector<float> f(n);
    Vector<float> g(n);
    capture([&] {
      f = -std::log(n) - logsumexp(gains + each_row(g), per_row);
      g = -std::log(n) - logsumexp(gains + each_col(f), per_col);
    })(30);
    return cast<double>(f);
  };
}

// Lee and Seung's updates for the Kullback-Leibler divergence.
Program nonnegative_factors() {
  constexpr Index m = 20'000;
  constexpr Index n = 10'000;
  constexpr Index rank = 32;
  return [V = eval(abs(drawn(m, n, 1)))]() -> Matrix<double> {
    Matrix<float> W = 1.5 + drawn(m, rank, 2);
    Matrix<float> H = 1.5 + drawn(rank, n, 3);
    capture([&] {
      H %= W.t() * (V / (W * H)) / each_col(sum(W, per_col));
      W %= (V / (W * H)) * H.t() / each_row(sum(H, per_row));
    })(10);
    return cast<double>(W);
  };
}

// Causal, in float16, for 8 sequences of 2048 tokens.
Program transformer_block() {
  constexpr Index sequences = 8;
  constexpr Index tokens = 2048;
  constexpr Index width = 1024;
  constexpr Index heads = 16;
  constexpr Index depth = width / heads;
  const auto weights = [](Index from, Index to, unsigned seed) -> Matrix<float16> {
    return cast<float16>(drawn(from, to, seed) / std::sqrt(from));
  };
  Batch<float16> given(sequences, tokens, width);
  matrix_view(given.data(), tokens, sequences * width) =
      cast<float16>(drawn(tokens, sequences * width, 1));
  return
      [given = std::move(given), query = weights(width, width, 2), key = weights(width, width, 3),
       value = weights(width, width, 4), mixing = weights(width, width, 5),
       up = weights(width, 4 * width, 6), down = weights(4 * width, width, 7)]() -> Matrix<double> {
        const auto layer_norm = [](const Batch<float16>& X) -> Batch<float16> {
          return (X - each_col(mean(X, per_row))) / each_col(sqrt(var(X, per_row, Ddof{0}) + 1e-5));
        };
        const auto heads_of = [&](Batch<float16>& M) {
          return batch_view(M.data(), sequences * heads, tokens, depth);
        };
        const auto position = arange<Index>(tokens);
        Batch<float16> X = given;
        Batch<float16> O(sequences, tokens, width);
        capture([&] {
          const Batch<float16> N = layer_norm(X);
          Batch<float16> Q = N * query;
          Batch<float16> K = N * key;
          Batch<float16> V = N * value;
          const auto scores = heads_of(Q) * heads_of(K).t() / std::sqrt(depth);
          heads_of(O) =
              softmax(where(each_col(position) >= each_row(position), scores, -INFINITY), per_row) *
              heads_of(V);
          X += O * mixing;
          X += gelu(layer_norm(X) * up) * down;
        })(12);
        return cast<double>(X[sequences - 1]);
      };
}

Program heat_equation() {
  return [start = drawn(4096, 4096, 1)]() -> Matrix<double> {
    Matrix<float> u = start;
    capture([&] {
      u += 0.2 * (roll(u, 1, 0) + roll(u, -1, 0) + roll(u, 0, 1) + roll(u, 0, -1) - 4 * u);
    })(200);
    return cast<double>(u.col(0));
  };
}

Program crank_nicolson() {
  constexpr Index n = 1 << 20;
  return [start = eval(cast<double>(drawn(n, 1, 1).col(0)))]() -> Matrix<double> {
    const Vector<double> beside = ones<double>(n - 1);
    const Vector<double> middle = -2 * ones<double>(n);
    const auto half_step = 5 * tridiag(beside, middle, beside);
    Vector<double> u = start;
    capture([&] { u = solve(eye() - half_step, u + half_step * u); })(50);
    return u;
  };
}

Program randomised_svd() {
  constexpr Index cols = 2000;
  return
      [A = eval(drawn(100'000, cols, 1) / each_row(1 + arange<float>(cols)))]() -> Matrix<double> {
        Matrix<float> Q = qr(A * drawn(cols, 64, 2)).Q();
        for (int pass = 0; pass < 2; ++pass) {
          Q = qr(A * qr(A.t() * Q).Q()).Q();
        }
        const auto [U, s, V] = svd(Q.t() * A);
        const Matrix<float> left = Q * U;
        return cast<double>(s % norm(left, per_col));
      };
}

// The state of each target is a position and a velocity in a plane.
Program kalman_filter() {
  constexpr Index targets = 1'000'000;
  return [seen = drawn(2, targets, 1)]() -> Matrix<double> {
    const Matrix<float> F{{1, 0, 1, 0}, {0, 1, 0, 1}, {0, 0, 1, 0}, {0, 0, 0, 1}};
    const Matrix<float> H{{1, 0, 0, 0}, {0, 1, 0, 0}};
    const Matrix<float> Q = 0.01 * eye<float>(4);
    const Matrix<float> R = 4 * eye<float>(2);
    const auto z = batch_view(seen.data(), targets, 2, 1);
    Batch<float> x(targets, 4, 1);
    Batch<float> P = zeros<float>(targets, 4, 4) + 100 * eye();
    capture([&] {
      x = F * x;
      P = F * P * F.t() + Q;
      const Batch<float> K = P * H.t() * inv(spd(H * P * H.t() + R));
      x += K * (z - H * x);
      P -= K * H * P;
    })(50);
    return cast<double>(norm(x));
  };
}

constexpr std::array all_entrants{
    Entrant{"k_means", "k-means: 2²⁰ points in 32 dimensions, 256 centres, 20 steps", k_means,
            2e-2},
    Entrant{"logistic_regression", "Logistic regression by `grad`: 2²⁰ × 128, 100 steps",
            logistic_regression, 1e-4},
    Entrant{"kernel_ridge_regression", "Kernel ridge regression: 100,000 × 8, 10 steps of CG",
            kernel_ridge_regression, 1e-2},
    Entrant{"sinkhorn", "Sinkhorn in logarithms: 16,000², 30 steps", sinkhorn, 1e-4},
    Entrant{"nonnegative_factors", "NMF: 20,000 × 10,000 of rank 32, 10 steps", nonnegative_factors,
            1e-4},
    Entrant{"transformer_block", "A transformer block in float16: 8 × 2048 × 1024, 12 times",
            transformer_block, 1e-2},
    Entrant{"heat_equation", "A periodic heat equation: 4096², 200 steps", heat_equation, 1e-4},
    Entrant{"crank_nicolson", "Crank–Nicolson in double: 2²⁰ points, 50 steps", crank_nicolson,
            1e-10},
    Entrant{"randomised_svd", "A randomised SVD: 100,000 × 2000, 64 vectors", randomised_svd, 1e-4},
    Entrant{"kalman_filter", "A Kalman filter for each of 10⁶ targets, 50 steps", kalman_filter,
            1e-4}};

}  // namespace

std::span<const Entrant> entrants() { return all_entrants; }

}  // namespace bench
