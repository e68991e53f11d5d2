// Captured statements on small matrices, beside the same statements run one by one.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("small") {

namespace {

template <class T>
struct State {
  explicit State(Index order) : n(order) {}

  [[nodiscard]] Matrix<T> drawn(Index rows, Index cols, std::uint64_t seed) const {
    return randn<T>(rows, cols, Seed{seed}) / std::sqrt(4 * n);
  }

  Index n;
  Matrix<T> F = drawn(n, n, 1) + eye();
  Matrix<T> H = drawn(n / 2 + 1, n, 2);
  Matrix<T> P = eye<T>(n);
  Vector<T> x = drawn(n, 1, 3).col(0);
  Vector<T> z = drawn(n / 2 + 1, 1, 4).col(0);
};

template <class T, class Statements>
void check_as_one_kernel(Index n, const Statements& statements) {
  INFO("order ", n);
  State<T> captured(n);
  State<T> direct(n);
  const Graph graph = capture([&] { statements(captured); });
  const Plan plan = explain(graph, Target::cuda);
  check_kernels_compile(plan);
  CHECK(routines_of(plan) == Routines{Routine::batch});
  for (int round = 0; round < 2; ++round) {
    graph();
    statements(direct);
  }
  const double tolerance = 1000 * std::numeric_limits<detail::Real<T>>::epsilon();
  CHECK((norm(captured.P - direct.P) <= tolerance * norm(direct.P)).value());
  CHECK((norm(captured.x - direct.x) <= tolerance * norm(direct.x)).value());
}

}  // namespace

TEST_CASE_TEMPLATE("a step of a Kalman filter is one kernel", T, double, cfloat) {
  for (const Index n : {2, 12, 32}) {
    check_as_one_kernel<T>(n, [](State<T>& s) {
      auto& [order, F, H, P, x, z] = s;
      x = F * x;
      P = F * P * F.h() + 0.01 * eye();
      const Matrix<T> K = P * H.h() * inv(spd(H * P * H.h() + eye()));
      x += K * (z - H * x);
      P = (eye() - K * H) * P;
    });
  }
}

TEST_CASE_TEMPLATE("LU pivots, scales its rows and solves from either side", T, float, cdouble) {
  for (const Index n : {3, 17}) {
    check_as_one_kernel<T>(n, [](State<T>& s) {
      const auto sizes = each_col(exp2(linspace<detail::Real<T>>(-20, 20, s.n)));
      const Matrix<T> A = flipud(s.F) % sizes;
      s.x = solve(A, s.x % exp2(linspace<detail::Real<T>>(-20, 20, s.n)));
      s.P = s.P * inv(flipud(s.F)) / norm(s.x) + solve(trimat(s.F, upper).h(), s.P);
    });
  }
}

TEST_CASE("views that overlap are used where they lie") {
  check_as_one_kernel<double>(9, [](State<double>& s) {
    s.P.block(1, 1, 8, 8) = s.F.block(0, 0, 8, 8) * s.P.block(0, 0, 8, 8);
    s.P.row(2) += sum(s.P, per_col).t();
    s.x.reversed() = s.P.diag() * max(s.x) + s.P * s.P.t() * s.x / 100;
  });
}

TEST_CASE("a failure is found on chip, and thrown at the next wait") {
  Matrix<double> A{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const Vector<double> b{1, 0, 0};
  Vector<double> x(3);
  const auto replay = [](const Graph& graph) {
    graph();
    synchronize();
  };
  const Graph by_lu = capture([&] { x = solve(A, b); });
  const Graph by_cholesky = capture([&] { x = solve(spd(A), b); });
  CHECK(explain(by_lu, Target::cuda).steps().size() == 1);
  CHECK_ERROR(replay(by_lu), NumericalError, "singular", "column 2");
  CHECK(all_of(isnan(x)));
  CHECK_ERROR(replay(by_cholesky), NumericalError, "not positive definite", "2×2");
  A.set(1, 0, not_a_number);
  CHECK_ERROR(replay(by_lu), NumericalError, "non-finite");
  A = 2 * eye();
  replay(by_lu);
  CHECK(listed(x) == std::vector{0.5, 0.0, 0.0});
}

}  // TEST_SUITE("small")
