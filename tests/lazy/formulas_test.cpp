// Textbook formulas, each beside the sequence of calls that an expert would write.
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("formulas") {

namespace {

// Leading terms, for real elements.
constexpr double cholesky(double n) { return n * n * n / 3; }
constexpr double lu_of(double n) { return 2 * n * n * n / 3; }
constexpr double substitution(double n, double columns) { return n * n * columns; }
constexpr double product(double m, double k, double n) { return 2 * m * k * n; }

template <class T>
void check_cost(const Plan& plan, double by_hand) {
  INFO(plan);
  CHECK(static_cast<double>(plan.flops()) < 1.1 * by_hand * (detail::is_complex_v<T> ? 4 : 1));
}

constexpr Index m = 150;
constexpr Index n = 50;

}  // namespace

TEST_CASE_TEMPLATE("ordinary, generalised and ridge least squares", T, float, cdouble) {
  const Reference x = general<T>(m, n);
  const Reference covariance = definite<T>(m);
  const Reference observed = fractions<T>(m, 1);
  const Matrix<T> X = matrix_of<T>(x);
  const Matrix<T> M = matrix_of<T>(covariance);
  const Vector<T> y = matrix_of<T>(observed).col(0);
  // At this shape gemm is faster than syrk.
  const double normal_equations = product(n, m, n) + cholesky(n) + product(n, m, 1);
  Vector<T> b;

  Plan plan = run(b, inv(X.h() * X) * X.h() * y);
  CHECK(residual_ratio(x.adjoint() * x, b, x.adjoint() * observed) < pass_mark);
  CHECK(count_of(Routine::chol, plan) == 1);
  check_cost<T>(plan, normal_equations);

  plan = run(b, inv(X.h() * inv(spd(M)) * X) * X.h() * inv(spd(M)) * y);
  const Reference weighted = x.adjoint() * inverse_of(covariance);
  CHECK(residual_ratio(weighted * x, b, weighted * observed) < pass_mark);
  CHECK(count_of(Routine::chol, plan) == 2);
  check_cost<T>(plan, cholesky(m) + substitution(m, n + 1) + normal_equations);

  plan = run(b, inv(spd(X.h() * X + 3 * eye())) * X.h() * y);
  CHECK(residual_ratio(x.adjoint() * x + 3.0L * Reference::Identity(n, n), b,
                       x.adjoint() * observed) < pass_mark);
  check_cost<T>(plan, normal_equations);
}

TEST_CASE_TEMPLATE("a weighted minimum-norm step", T, float, double) {
  const Reference a = general<T>(n, m);
  const Reference weights = random_reference<T>(m, 1).array() / 8.0L + Wide(1.5);
  const Reference rhs = fractions<T>(n, 1);
  const Reference cost = fractions<T>(m, 1) / 64.0L;
  const Matrix<T> A = matrix_of<T>(a);
  const auto W = diagmat(matrix_of<T>(weights).col(0));
  const Vector<T> b = matrix_of<T>(rhs).col(0);
  const Vector<T> c = matrix_of<T>(cost).col(0);
  Vector<T> x;
  const Plan plan = run(x, W * (A.t() * inv(A * W * A.t()) * b - c));
  const Reference w = weights.col(0).asDiagonal();
  CHECK(error_ratio(x, w * (a.transpose() * inverse_of(a * w * a.transpose()) * rhs - cost)) <
        pass_mark);
  check_cost<T>(plan, n * m + product(n, m, n) + lu_of(n) + product(m, n, 1));
}

TEST_CASE_TEMPLATE("a Kalman update, at once and replayed", T, float, double) {
  constexpr Index k = 20;
  const Reference p = definite<T>(m) / 64.0L;
  const Reference h = general<T>(k, m) / 64.0L;
  const Reference r = definite<T>(k) / 16.0L;
  const Reference state = fractions<T>(m, 1);
  const Reference seen = fractions<T>(k, 1);
  const Reference gain = p * h.transpose() * inverse_of(h * p * h.transpose() + r);
  const Matrix<T> H = matrix_of<T>(h);
  const Matrix<T> R = matrix_of<T>(r);
  const Vector<T> z = matrix_of<T>(seen).col(0);
  Matrix<T> P(m, m);
  Matrix<T> K(m, k);
  Vector<T> x(m);

  const auto update = [&] {
    K = P * H.t() * inv(spd(H * P * H.t() + R));
    x += K * (z - H * x);
    P = (eye() - K * H) * P;
  };
  const Graph replayed = capture(update);
  for (const std::function<void()>& step : {std::function<void()>(update), {replayed}}) {
    P = 1 * matrix_of<T>(p);
    x = matrix_of<T>(state).col(0);
    step();
    CHECK(error_ratio(K, gain) < pass_mark);
    CHECK(error_ratio(x, state + gain * (seen - h * state)) < pass_mark);
    CHECK(error_ratio(P, p - gain * h * p) < pass_mark);
  }
  check_cost<T>(explain(K, P * H.t() * inv(spd(H * P * H.t() + R))),
                product(m, m, k) + product(k, m, k) + cholesky(k) + 2 * substitution(k, m));
  check_cost<T>(explain(x, x + K * (z - H * x)), 2 * product(m, k, 1));
  check_cost<T>(explain(P, (eye() - K * H) * P), 2 * product(m, k, m));
}

TEST_CASE_TEMPLATE("a step of a blocked triangular inverse", T, double, cfloat) {
  constexpr Index first = 30;
  const Reference l = triangle_of(definite<T>(first + n + m), lower);
  const Matrix<T> L = matrix_of<T>(l);
  const auto L10 = L.block(first, 0, n, first);
  const auto L20 = L.block(first + n, 0, m, first);
  const auto L21 = L.block(first + n, first, m, n);
  const auto L11 = trimat(L.block(first, first, n, n), lower);
  const auto L22 = trimat(L.block(first + n, first + n, m, m), lower);
  Matrix<T> Y;
  const Plan plan = run(Y, L20 + inv(L22) * L21 * inv(L11) * L10);
  CHECK(error_ratio(Y, reference_of(L20) + inverse_of(reference_of(L22)) * reference_of(L21) *
                                               inverse_of(reference_of(L11)) * reference_of(L10)) <
        pass_mark);
  CHECK(count_of(Routine::lu, plan) == 0);
  check_cost<T>(plan, substitution(n, first) + product(m, n, first) + substitution(m, first));
}

TEST_CASE("a Gaussian log-likelihood and a Woodbury update") {
  const Reference s = definite<double>(m);
  const Reference u = fractions<double>(m, 4);
  const Reference v = fractions<double>(m, 1);
  const Matrix<double> S = matrix_of<double>(s);
  const Matrix<double> U = matrix_of<double>(u);
  const Vector<double> y = matrix_of<double>(v).col(0);

  Scalar<double> likelihood;
  Plan plan = run(likelihood, -0.5 * (y.t() * inv(spd(S)) * y + logdet(spd(S))));
  const Reference quadratic = v.transpose() * inverse_of(s) * v;
  CHECK(error_ratio(likelihood, -0.5L * (quadratic.array() + std::log(determinant_of(s)))) <
        pass_mark);
  check_cost<double>(plan, cholesky(m) + substitution(m, 1));

  Vector<double> x;
  plan = run(x, (inv(S) - inv(S) * U * inv(eye() + U.t() * inv(S) * U) * U.t() * inv(S)) * y);
  CHECK(residual_ratio(s + u * u.transpose(), x, v) < pass_mark);
  check_cost<double>(plan, lu_of(m) + 2 * substitution(m, 5));
}

}  // TEST_SUITE("formulas")
