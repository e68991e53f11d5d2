// The operations that are planned for the 25 application problems of Linnea, at their own sizes.
// The problems are those of Barthels, Psarras and Bientinesi, "Linnea: Automatic Generation of
// Efficient Linear Algebra Programs", ACM TOMS 47 (2021).
#include "report/report.hpp"

#include <lazuli/lazuli.hpp>

#include <iomanip>

namespace bench {
namespace {

using namespace lazuli;
using M = Matrix<double>;
using V = Vector<double>;

constexpr double lambda = 0.3;

std::string billions(Index flops) {
  return text(std::fixed, std::setprecision(2), static_cast<double>(flops) / 1e9);
}

void row(const char* problem, const auto&... statements) {
  const Plan plan = explain(Target::cuda, statements...);
  print_cells({problem, billions(plan.flops()), billions(plan.flops_as_written())});
}

void least_squares() {
  const M X(2500, 500);
  const M S(2500, 2500);
  const V y(2500);
  V b(500);
  row("1, least squares", assign(b, inv(X.t() * X) * X.t() * y));
  row("2, generalised least squares",
      assign(b, inv(X.t() * inv(spd(S)) * X) * X.t() * inv(spd(S)) * y));
}

void optimisation() {
  const M A(1000, 2000);
  const V w(2000);
  const V b(1000);
  const V c(2000);
  V x(2000);
  V xf(2000);
  V xo(2000);
  const auto W = spd(diagmat(w));
  const auto inverse = inv(A * W * A.t());
  row("3, optimisation", assign(x, W * (A.t() * inverse * b - c)));
  row("4, optimisation", assign(xf, W * A.t() * inverse * (b - A * x)),
      assign(xo, W * (A.t() * inverse * A * x - c)));
}

void signal_processing() {
  const M A(2000, 2000);
  const M B(2000, 2000);
  const M R(1999, 2000);
  const V l(1999);
  const V y(2000);
  V x(2000);
  const auto G = inv(A.t()) * B.t() * B * inv(A);
  row("5, signal processing", assign(x, inv(G + R.t() * diagmat(l) * R) * G * y));
}

void triangular_inversion() {
  const M A(2000, 2000);
  const M B(200, 200);
  const M C(2000, 2000);
  const M L10(200, 2000);
  const M L20(2000, 2000);
  const M L21(2000, 200);
  M X10;
  M X11;
  M X20;
  M X21;
  const auto [L00, L11, L22] = std::tuple{trimat(A, lower), trimat(B, lower), trimat(C, lower)};
  row("6, triangular inversion", assign(X10, L10 * inv(L00)),
      assign(X20, L20 + inv(L22) * L21 * inv(L11) * L10), assign(X11, inv(L11)),
      assign(X21, -inv(L22) * L21));
}

void ensemble_filters() {
  M X;
  {
    const M B(2000, 2000);
    const M H(2000, 2000);
    const M R(2000, 2000);
    const M Y(2000, 200);
    const M Xb(2000, 200);
    row("7, ensemble Kalman filter",
        assign(X, Xb + inv(inv(spd(B)) + H.t() * inv(spd(R)) * H) * (Y - H * Xb)));
  }
  const M B(5000, 5000);
  const M H(1000, 5000);
  const M R(1000, 1000);
  const M Y(1000, 200);
  const M Xb(5000, 200);
  const auto L = trimat(B, lower);
  row("8, ensemble Kalman filter",
      assign(X, inv(inv(spd(B)) + H.t() * inv(spd(R)) * H) * H.t() * inv(spd(R)) * (Y - H * Xb)));
  row("9, ensemble Kalman filter",
      assign(X, L * (H * L).t() * inv(spd(R) + H * L * (H * L).t()) * (Y - H * Xb)));
}

void image_restoration() {
  const M H(1000, 5000);
  const V u(5000);
  const V v(5000);
  const V y(1000);
  M pseudo(5000, 1000);
  V x(5000);
  row("10, image restoration",
      assign(x, inv(H.t() * H + lambda * eye()) * (H.t() * y + lambda * (v - u))));
  row("11, image restoration", assign(pseudo, H.t() * inv(H * H.t())),
      assign(x, pseudo * y + (eye() - pseudo * H) * v));
}

void randomised_inversion() {
  constexpr Index n = 5000;
  const M weights(n, n);
  const M S(n, 500);
  const M A(n, n);
  const M X(n, n);
  M L(n, n);
  M T(n, n);
  M E(n, n);
  M next(n, n);
  const auto W = spd(weights);
  row("12, randomised inversion", assign(L, S * inv(S.t() * A * W * A.t() * S) * S.t()),
      assign(next, X + W * A.t() * L * (eye() - A * X)));
  row("13, randomised inversion", assign(L, S * inv(S.t() * A.t() * W * A * S) * S.t()),
      assign(next, X + (eye() - X * A.t()) * L * A.t() * W));
  const auto As = symmat(A, lower);
  const auto Xs = symmat(X, lower);
  row("14, randomised inversion", assign(L, S * inv(S.t() * As * W * As * S) * S.t()),
      assign(T, L * As * W), assign(E, Xs * As - eye()),
      assign(next, Xs - E * T - (E * T).t() + T.t() * (As * Xs * As - As) * T));
  const auto P = S * inv(S.t() * spd(A) * S) * S.t();
  row("15, randomised inversion",
      assign(next, P + (eye() - P * spd(A)) * Xs * (eye() - spd(A) * P)));
}

void stochastic_newton() {
  constexpr double k = 5;
  const M W(5000, 625);
  const M A(5000, 1000);
  const M last(1000, 1000);
  M next;
  const auto B = spd(last);
  row("16, stochastic Newton",
      assign(next, k / (k - 1) * B *
                       (eye() - A.t() * W * inv((k - 1) * eye() + W.t() * A * B * A.t() * W) *
                                    W.t() * A * B)));
  row("17, stochastic Newton",
      assign(next,
             1 / lambda *
                 (eye() - A.t() * W * inv(lambda * eye() + W.t() * A * A.t() * W) * W.t() * A)));
}

void tikhonov() {
  const M A(3000, 200);
  const M G(200, 200);
  const M weights(3000, 3000);
  const V b(3000);
  const V x0(200);
  V x(200);
  const auto P = spd(weights);
  const auto Q = spd(G);
  row("18, Tikhonov regularisation", assign(x, inv(A.t() * A + G.t() * G) * A.t() * b));
  row("19, Tikhonov regularisation", assign(x, inv(A.t() * A + lambda * eye()) * A.t() * b));
  row("20, Tikhonov regularisation", assign(x, inv(A.t() * P * A + Q) * (A.t() * P * b + Q * x0)));
  row("21, Tikhonov regularisation",
      assign(x, x0 + inv(A.t() * P * A + Q) * A.t() * P * (b - A * x0)));
}

void kalman_update(const char* problem, Index states, Index measurements) {
  const M H(measurements, states);
  const M P(states, states);
  const M R(measurements, measurements);
  const V z(measurements);
  const V x(states);
  M K(states, measurements);
  M next_P;
  V next_x;
  row(problem, assign(K, spd(P) * H.t() * inv(H * spd(P) * H.t() + spd(R))),
      assign(next_x, x + K * (z - H * x)), assign(next_P, (eye() - K * H) * spd(P)));
}

void estimators() {
  const M A(1500, 2000);
  const M of_x(2000, 2000);
  const M of_z(1500, 1500);
  const V y(1500);
  const V x(2000);
  V next;
  const auto Cx = spd(of_x);
  const auto Cz = spd(of_z);
  row("22, linear estimator",
      assign(next, Cx * A.t() * inv(A * Cx * A.t() + Cz) * (y - A * x) + x));
  row("23, linear estimator",
      assign(next, inv(A.t() * inv(Cz) * A + inv(Cx)) * A.t() * inv(Cz) * (y - A * x) + x));
  kalman_update("24, linear estimator", 2000, 1500);
  kalman_update("25, Kalman filter", 400, 400);
}

}  // namespace

void run_linnea_rows() {
  print_heading("Operations in Linnea's problems", "| Problem | Planned, 10⁹ | As written, 10⁹ |",
                "|---|--:|--:|");
  for (const auto family :
       {least_squares, optimisation, signal_processing, triangular_inversion, ensemble_filters,
        image_restoration, randomised_inversion, stochastic_newton, tikhonov, estimators}) {
    family();
  }
}

}  // namespace bench
