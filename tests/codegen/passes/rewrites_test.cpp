// Algebraic rewrites: each test checks the plan as well as the values.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("rewrites") {

using Floats = std::vector<float>;

TEST_CASE("Order::as_written keeps the brackets") {
  const TestMatrix<float> a(20, 20);
  const auto& A = a.view;
  const auto x = A.col(0);
  const Reference expected = a.value() * a.value() * a.value() * a.value().col(0);
  Vector<float> y;
  const auto routines = [&](const auto& e) {
    const Plan plan = run(y, e);
    CHECK(agree(reference_of(y), expected));
    return routines_of(plan);
  };
  using enum Routine;
  CHECK(routines(A * A * A * x) == Routines{gemv, gemv, gemv});
  const Scope scope{Order::as_written};
  CHECK(routines(A * A * A * x) == Routines{gemm, gemm, gemv});
  CHECK(routines((A * A) * (eye() * A * x)) == Routines{gemm, gemv, gemv});
  CHECK(routines((x.t() * (A.t() * A.t()) * eye() * A.t()).t()) == Routines{gemm, gemv, gemv});
}

TEST_CASE_TEMPLATE("only the diagonal of a product is computed", T, float, cdouble) {
  for (const auto& [m, n] : {std::pair<Index, Index>{1, 3}, {70, 70}, {90, 33}, {33, 90}}) {
    for (const Layout layout : layouts) {
      constexpr Index k = 50;
      const TestMatrix<T> a(m, k, layout);
      const TestMatrix<T> b(n, k);
      const Reference diagonal = (a.value() * b.value().adjoint()).diagonal();
      Vector<T> y;
      const Plan plan = run(y, (2 * a.view * b.view.h()).diag());
      CHECK(agree(reference_of(y), 2.0L * diagonal));
      CHECK(routines_of(plan) == Routines{Routine::reduce});
      CHECK(plan.flops() <= 12 * k * std::min(m, n));
      CHECK(agree(reference_of((a.view * b.view.h()).diag().h()), diagonal.adjoint()));
    }
  }
}

TEST_CASE("a trace leaves out the largest product of its chain") {
  const TestMatrix<double> tall(200, 4);
  const TestMatrix<double> small(4, 4);
  const auto& X = tall.view;
  Scalar<double> s;
  const Plan plan = run(s, trace(X * small.view * (X + X).t() + eye()));
  CHECK(Wide(s.value()) ==
        2.0L * (tall.value() * small.value() * tall.value().transpose()).trace() + 200.0L);
  CHECK(plan.flops() < 200 * 200);
  CHECK(run(s, trace(X.col(0) * X.col(1).t())).flops() < 1000);
  CHECK(Wide(s.value()) == tall.value().lazy().col(0).dot(tall.value().lazy().col(1)));
}

TEST_CASE("the diagonal of a product follows the rules of the whole") {
  Matrix<float> P{{1, 2}, {3, 4}};
  const Matrix<float> bad = P * not_a_number;
  CHECK(listed(((0 * P) * bad).diag()) == Floats{0, 0});
  CHECK(listed((P * (Scalar<float>(0) * bad)).diag()) == Floats{0, 0});
  CHECK(trace(Matrix<float>(2, 0) * Matrix<float>(0, 2)).value() == 0);
  CHECK(listed((spmat(Vector<float>{1, 2, 3}, upper) * P.block(0, 0, 2, 1)).diag()) == Floats{7});
  CHECK(listed((P * spmat(Vector<float>{1, 2, 3}, lower)).diag().reversed()) == Floats{18, 5});
  run(P.diag(), (P * P).diag());
  CHECK(listed(P) == Floats{7, 2, 3, 22});
}

TEST_CASE_TEMPLATE("diagmat scales, in its neighbours' pass", T, float, cdouble) {
  const TestMatrix<T> a(40, 23, row_major);
  const TestMatrix<T> c(40, 23);
  const TestVector<T> left(40, -1);
  const TestVector<T> right(23);
  const auto L = diagmat(left.view.t());
  const auto R = diagmat(right.view);
  const Reference l = left.value().col(0).asDiagonal();
  const Reference r = right.value().col(0).asDiagonal();

  const Plan plan = run(c.view, 2 * L * L.h() * a.view * R - eye() * a.view % a.view);
  CHECK(c.holds(2.0L * l * l.adjoint() * a.value() * r - a.value().cwiseProduct(a.value())));
  CHECK(routines_of(plan) == Routines{Routine::fused});
  CHECK(agree(reference_of(R * R + R - eye()), r * r + r - Reference::Identity(23, 23)));
  CHECK(agree(reference_of((L * a.view).block(3, 2, 5, 7).h()),
              (l * a.value()).block(3, 2, 5, 7).adjoint()));
  CHECK(agree(reference_of((a.view * R).diag()), (a.value() * r).diagonal()));
}

TEST_CASE("diagonal factors of a chain are never stored") {
  const TestMatrix<float> a(6, 300);
  const TestVector<float> w(300);
  const auto& A = a.view;
  const auto W = diagmat(w.view);
  const Reference weights = w.value().col(0).asDiagonal();
  Matrix<float> C;
  const auto check = [&](const auto& e, const Reference& expected) {
    CHECK(run(C, e).temporary_bytes() <= 2 * 6 * 300 * 4);
    CHECK(agree(reference_of(C), expected));
  };
  const Reference gram = a.value() * weights * a.value().transpose();
  check(A * W * eye() * A.t() + eye(), gram + Reference::Identity(6, 6));
  check(W * A.t() * A * w.view, weights * a.value().transpose() * a.value() * w.value());
  check((A * W * A.t()).diag(), gram.diagonal());
  check((A * W * A.t()).row(2), gram.row(2));
  check(A * (W * W) * w.view, a.value() * weights * weights * w.value());
  CHECK(Wide((w.view.t() * W * w.view).value()) == w.value().array().cube().sum());
  CHECK(routines_of(explain(C, A * eye() * A.t() * eye<float>(6))) == Routines{Routine::gemm});
}

TEST_CASE("a scaling keeps a NaN in its place, and may be in place") {
  Matrix<float> P{{1, 2}, {not_a_number, 4}};
  CHECK(run(P, diagmat(Vector<float>{2, 3}) * P).temporary_bytes() == 0);
  CHECK(listed(P.row(0)) == Floats{2, 4});
  P.set(1, 0, 1);
  run(P, P * diagmat(P.row(0)));
  CHECK(listed(P) == Floats{4, 16, 2, 48});
}

TEST_CASE("a dead temporary's memory is used again") {
  const TestMatrix<double> a(32, 32);
  const auto& A = a.view;
  Matrix<double> C;
  CHECK(run(C, A * A * A * A * A * A).temporary_bytes() == 2 * 32 * 32 * 8);
  const Reference cube = a.value() * a.value() * a.value();
  CHECK(agree(reference_of(C), cube * cube));
}

TEST_CASE("a shared solution is not transposed in its own memory") {
  const Matrix<double> A = randn<double>(6, 6, Seed{1}) + 4 * eye();
  const Matrix<double> W = randn<double>(6, 6, Seed{2});
  const auto K = inv(spd(A * A.t()));
  const Matrix<double> G = K * W * K;
  const Matrix<double> both = K * W * K * A + K * W.t() * K * A;
  CHECK((norm(both - (G + G.t()) * A) / norm(both)).value() < 1e-12);
}

}  // TEST_SUITE("rewrites")
