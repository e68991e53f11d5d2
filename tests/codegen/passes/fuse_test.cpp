#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("fuse") {

namespace {

using Floats = std::vector<float>;

// Runs them, and returns the routines for a GPU.
Routines fused(const auto&... statements) {
  const Plan plan = explain(Target::cuda, statements...);
  check_kernels_compile(plan);
  fuse(statements...);
  return routines_of(plan);
}

}  // namespace

TEST_CASE_TEMPLATE("the updates of conjugate gradients are one pass", T, float, cdouble) {
  for (const Index n : {2, 1001, 70000}) {
    const TestVector<T> x(n);
    const TestVector<T> r(n);
    const TestVector<T> p(n);
    const TestVector<T> q(n);
    Scalar<T> rr = 4;
    const Scalar<T> pq = 2;
    Scalar<T> old;
    Scalar<T> beta;
    const auto alpha = rr / pq;
    const Routines routines = fused(assign(old, rr), assign(x.view, x.view + alpha * p.view),
                                    assign(r.view, r.view - alpha * q.view),
                                    assign(rr, dot(r.view, r.view)), assign(beta, rr / old));
    const Reference residual = r.value() - 2.0L * q.value();
    CHECK(x.holds(x.value() + 2.0L * p.value()));
    CHECK(r.holds(residual));
    CHECK(Wide(rr.value()) == residual.squaredNorm());
    CHECK(Wide(beta.value()) == residual.squaredNorm() / 4);
    CHECK(routines == Routines{Routine::reduce});
  }
}

TEST_CASE("each array is read once, and a result is handed on in registers") {
  Vector<float> x(100);
  Vector<float> y(100);
  const Vector<float> p(100);
  Scalar<float> s;
  const Plan plan = explain(assign(x, x + 2 * p), assign(y, x - p), assign(s, sum(y % x)));
  CHECK(plan.bytes() == 4 * (4 * 100 + 1));
  CHECK(plan.steps().front().outputs.size() == 3);
}

TEST_CASE("a store to a triangle leaves the rest of an earlier store") {
  const Matrix<float> A{{1, 2}, {3, 4}};
  const Matrix<float> B{{10, 20}, {30, 40}};
  Matrix<float> D(2, 2);
  fused(assign(D, A + A), assign(trimat(D, upper), B));
  CHECK(all_of(D == Matrix<float>{{10, 20}, {6, 40}}).value());
  fused(assign(trimat(D, upper), A), assign(trimat(D, lower), B));
  CHECK(all_of(D == Matrix<float>{{10, 2}, {30, 40}}).value());
  fused(assign(trimat(D, upper), A + A), assign(D, D + B));
  CHECK(all_of(D == Matrix<float>{{12, 24}, {60, 48}}).value());
}

TEST_CASE("statements see one another's results, in order") {
  Vector<float> x = linspace<float>(0, 2999, 3000);
  Vector<float> y = -x;
  Vector<float> t(3000);
  CHECK(fused(assign(t, x), assign(x, y), assign(y, t), assign(t, 1), assign(t, t + y)).size() ==
        1);
  CHECK(Floats{x.at(2999), y.at(2999), t.at(2999)} == Floats{-2999, 2999, 3000});
}

TEST_CASE("a dependency that crosses elements ends the pass") {
  constexpr Index n = 5000;
  Vector<float> x = linspace<float>(1, n, n);
  Vector<float> y(n);
  Scalar<float> s;
  CHECK(fused(assign(x, x + 1), assign(y, x.reversed())).size() == 2);
  CHECK(y.at(0) == n + 1);
  CHECK(fused(assign(y, x.reversed() - 1), assign(x, 2 * x)).size() == 2);
  CHECK(y.at(n - 1) == 1);
  CHECK(fused(assign(s, max(x)), assign(x, x / s)).size() == 1);  // this one stays on chip
  CHECK(x.at(n - 1) == 1);
  fused(assign(x.segment(1, n - 1), y.segment(0, n - 1)),
        assign(y.segment(0, n - 1), x.segment(0, n - 1)));
  CHECK(y.at(n - 2) == 3);

  Matrix<float> A = ones<float>(300, 300);
  Vector<float> v = ones<float>(300);
  CHECK(fused(assign(A, A + each_row(v)), assign(v, sum(A, per_row))).size() == 2);
  CHECK(all_of(v == 600));
}

TEST_CASE("passes meet across steps that they do not depend on") {
  const Matrix<float> P{{1, 2}, {3, 4}};
  const Vector<float> p{1, 1};
  Vector<float> x{0, 1};
  Vector<float> q(2);
  Vector<float> r{10, 10};
  CHECK(fused(assign(x, x + p), assign(q, P * p), assign(r, r - q)) ==
        Routines{Routine::gemv, Routine::fused});
  CHECK(listed(vstack(x, r)) == Floats{1, 2, 7, 3});
  CHECK(fused(assign(x, x + p), assign(q, P * x), assign(r, r - p)) ==
        Routines{Routine::fused, Routine::gemv});
  CHECK(listed(vstack(q, r)) == Floats{8, 18, 6, 2});
}

TEST_CASE("matrices, their statistics and what follows from those") {
  const TestMatrix<float> a(90, 70);
  Matrix<float> B;
  Vector<float> low(70);
  Vector<float> range(70);
  CHECK(fused(assign(B, a.view.t() + 1), assign(low, min(a.view, per_col)),
              assign(range, max(a.view, per_col) - low)) == Routines{Routine::reduce});
  const Eigen::MatrixX<long double> values = a.value().real();
  CHECK(agree(reference_of(B), (a.value().transpose().array() + 1.0L).matrix()));
  CHECK(
      agree(reference_of(range),
            (values.colwise().maxCoeff() - values.colwise().minCoeff()).transpose().cast<Wide>()));
}

TEST_CASE("one statement meets any overlap") {
  const Vector<float> a{1, 2, 3};
  Vector<float> b{0, 0, 0};
  Vector<float> c{0, 0, 0};
  const auto both = [](Vector<float>& first, Vector<float>& second, const Vector<float>& source) {
    fuse(assign(first, first + 1), assign(second, second + source));
  };
  both(b, c, a);
  both(b, c, b);
  both(c, c, a);
  CHECK(listed(vstack(b, c)) == Floats{2, 2, 2, 5, 7, 9});
}

TEST_CASE("a mistake in any statement leaves every destination alone") {
  Vector<float> x{1, 2};
  Vector<float> empty;
  Scalar<float> s = 5;
  CHECK_ERROR(fuse(assign(x, 2 * x), assign(x.segment(0, 1), x)), ShapeError, "1×1", "2×1");
  CHECK_ERROR(fuse(assign(empty, 2 * x), assign(s, sum(empty))), ShapeError, "[fuse]", "0×1",
              "2×1");
  CHECK_ERROR(fuse(assign(x, vstack(x, x)), assign(s, sum(x))), ShapeError, "before the fuse");
  CHECK(listed(vstack(x, empty, s)) == Floats{1, 2, 5});
}

TEST_CASE("statements may be on different devices") {
  Vector<float> here{1, 2};
  Vector<float> on_cpu(2, Device::cpu());
  fuse(assign(here, here + 1), assign(on_cpu, here), assign(on_cpu, 2 * on_cpu));
  CHECK(listed(on_cpu) == Floats{4, 6});
}

}  // TEST_SUITE("fuse")
