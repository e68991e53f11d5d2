// The right side is read before the left is written, with a temporary only where one is needed.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("overlap") {

TEST_CASE("a destination that its right side reads") {
  for (const Layout layout : layouts) {
    const auto check = [&](const auto& formula, const auto& expected, Index temporaries) {
      constexpr Index n = 50;
      const TestMatrix<double> m(n, n, layout);
      const TestMatrix<double> a(n, n);
      const Plan plan = run(m.view, formula(m.view, a.view));
      CHECK(m.holds(expected(m.value(), a.value())));
      CHECK(plan.temporary_bytes() / (n * n * 8) == temporaries);
    };
    using R = const Reference&;
    using V = const MatrixView<double>&;
    // clang-format off
    check([](V M, V A) { return M % M - A; },     [](R M, R A) -> Reference { return M.cwiseProduct(M) - A; }, 0);
    check([](V M, V A) { return A.t() + 2 * M; }, [](R M, R A) -> Reference { return A.transpose() + M + M; }, 0);
    check([](V M, V A) { return A + M.t(); },     [](R M, R A) -> Reference { return A + M.transpose(); }, 1);
    check([](V M, V A) { return A * M + M; },     [](R M, R A) -> Reference { return A * M + M; }, 1);
    check([](V M, V A) { return M * A + A; },     [](R M, R A) -> Reference { return M * A + A; }, 1);
    check([](V M, V A) { return A * A + M.t(); }, [](R M, R A) -> Reference { return A * A + M.transpose(); }, 1);
    check([](V M, V A) { return (A * A) % M; },   [](R M, R A) -> Reference { return (A * A).cwiseProduct(M); }, 1);
    check([](V M, V A) { return (M + A) * A; },   [](R M, R A) -> Reference { return (M + A) * A; }, 1);
    check([](V M, V /*A*/) { return M.col(3) * M.row(1) - M; }, [](R M, R /*A*/) -> Reference { return M.col(3) * M.row(1) - M; }, 1);
    // clang-format on
  }
}

TEST_CASE("shifted, reversed and crossing views") {
  constexpr Index n = 5000;
  const TestVector<float> x(n);
  Reference expected = x.value();
  x.view.segment(1, n - 1) = x.view.segment(0, n - 1);
  expected.bottomRows(n - 1) = Reference(expected.topRows(n - 1));
  x.view -= 2 * x.view.reversed();
  expected -= Reference(2.0L * expected.reverse());
  CHECK(x.holds(expected));

  const TestMatrix<float> m(40, 40);
  expected = m.value();
  m.view.row(3) = m.view.col(20).t();
  expected.lazy().row(3) = expected.col(20).transpose();
  m.view.col(0) = m.view * m.view.col(0);
  expected.lazy().col(0) = expected * expected.col(0);
  CHECK(m.holds(expected));

  Vector<float> v{1, 2};
  v = spmat(Vector<float>{1, 2, 3}, upper) * v + v;
  CHECK(listed(v) == std::vector<float>{6, 10});
}

TEST_CASE("disjoint parts of one array need no temporary") {
  for (const Layout layout : layouts) {
    Matrix<float> M(8, 8, layout);
    CHECK(explain(M.row(0), M.row(1) - M.row(2)).temporary_bytes() == 0);
    CHECK(explain(M.col(0), M.block(0, 1, 8, 7) * M.col(1).segment(0, 7)).temporary_bytes() == 0);
    CHECK(
        explain(M.block(4, 0, 4, 4), M.block(0, 0, 4, 4) * M.block(4, 4, 4, 4)).temporary_bytes() ==
        0);
  }
}

TEST_CASE("one statement may meet any overlap, in any order") {
  const auto square = [](const MatrixView<float>& to, const MatrixView<float>& from) {
    to = from * from;
  };
  // NOLINTBEGIN(misc-const-correctness): they are written through views
  Matrix<float> P{{1, 2}, {3, 4}};
  Matrix<float> C(2, 2);
  // NOLINTEND(misc-const-correctness)
  square(C, P);
  square(P, P);
  CHECK(listed(P) == listed(C));

  const auto product = [](const Vector<float>& a, const Vector<float>& b) { return (a % b).at(0); };
  const Vector<float> two{2};
  CHECK(product(two, two) == 4);
  CHECK(product(two, Vector<float>{3}) == 6);
}

}  // TEST_SUITE("overlap")
