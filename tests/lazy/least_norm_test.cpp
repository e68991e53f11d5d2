// lstsq, pinv and matrix_rank.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("least_norm") {

TEST_CASE_TEMPLATE("any shape, rank and scale", T, ALL_ELEMENT_TYPES) {
  for (const auto [m, n, rank] : {std::array<Index, 3>{1, 1, 1},
                                  {9, 9, 9},
                                  {40, 7, 7},
                                  {7, 40, 7},
                                  {30, 20, 6},
                                  {20, 30, 6}}) {
    // A product of whole numbers has exactly that rank, and its pseudo-inverse follows from theirs.
    const Reference left = random_reference<T>(m, rank) + 32.0L * Reference::Identity(m, rank);
    const Reference right = random_reference<T>(n, rank) + 32.0L * Reference::Identity(n, rank);
    const Reference inverse = 4096.0L * (inverse_of(right).adjoint() * inverse_of(left));
    const Reference b = random_reference<T>(m, 3) + Reference::Constant(m, 3, 0.5L);
    for (const long double scale : scales_of<T>()) {
      const Matrix<T> A = matrix_of<T>(scale / 4096 * (left * right.adjoint()), row_major);
      const Matrix<T> B = matrix_of<T>(scale / 8 * b);
      const long double limit = 4 * pass_mark * std::max(m, n);
      CHECK(matrix_rank(A).value() == rank);
      CHECK(error_ratio(lstsq(A, B), 0.125L * (inverse * b)) < limit);
      CHECK(error_ratio(lstsq(A, B.col(1)), 0.125L * (inverse * b.col(1))) < limit);
      CHECK(error_ratio(pinv(A), 1 / scale * inverse) < limit);
    }
  }
}

TEST_CASE("one SVD serves a whole formula") {
  const Matrix<double> A = matrix_of<double>(general<double>(30, 20));
  const Vector<double> b = randn<double>(30, Seed{1});
  Vector<double> x;
  const Plan plan = run(x, pinv(A) * b + lstsq(A, 2 * b));
  CHECK(count_of(Routine::svd, plan) == 1);
  CHECK(count_of(Routine::gemm, plan) == 0);
  CHECK(error_ratio(x, 3.0L * (inverse_of(reference_of(A)) * reference_of(b))) < 10 * pass_mark);
  CHECK(error_ratio(pinv(A).t(), inverse_of(reference_of(A)).transpose()) < 10 * pass_mark);
}

TEST_CASE("a replay sees the new matrix, and may overwrite it") {
  const Reference a = general<double>(6, 6);
  Matrix<double> A = matrix_of<double>(a);
  const Graph invert = capture([&] { A = pinv(A); });
  invert();
  CHECK(error_ratio(A, inverse_of(a)) < 10 * pass_mark);
  invert();
  CHECK(error_ratio(A, a) < 10 * pass_mark);
}

TEST_CASE("rcond") {
  const Matrix<double> A{{4, 0, 0}, {0, 0.5, 0}, {0, 0, 0x1p-60}};
  const Vector<double> b{1, 1, 1};
  CHECK(listed(lstsq(A, b)) == std::vector{0.25, 2.0, 0.0});
  CHECK(listed(lstsq(A, b, 0.2)) == std::vector{0.25, 0.0, 0.0});
  CHECK(listed(pinv(A, 0) * b) == std::vector{0.25, 2.0, 0x1p60});
  CHECK(matrix_rank(A, 0.2).value() == 1);
  CHECK_ERROR(lstsq(A, b, -1), Error, "[lstsq]", "rcond is -1");
  CHECK_ERROR(pinv(A, not_a_number), Error, "[pinv]", "rcond");
}

TEST_CASE("a very tall matrix of floats keeps its weak columns, and loses a dependent one") {
  constexpr Index rows = 1 << 20;
  const Vector<float> dummy = randu<float>(rows, Seed{1}) < 0.3;
  const Vector<float> weak = randn<float>(rows, Seed{2}) / 100;
  const Matrix<float> X = hstack(ones<float>(rows), dummy, 1 - dummy, weak);
  CHECK(matrix_rank(X).value() == 3);
  const Vector<float> expected{1, 2, -1, 100};
  CHECK(norm(lstsq(X, X * expected) - expected).value() < 0.1);
}

TEST_CASE("no step leaves the range where the solution does not") {
  CHECK(lstsq(Matrix<float>{{1e-20F}, {0}}, Vector<float>{1, 1e30F}).at(0) ==
        doctest::Approx(1e20));
  CHECK(lstsq(3e38F * ones<float>(9, 1), 3e38F * ones<float>(9)).at(0) == doctest::Approx(1));
  CHECK(listed(lstsq(Matrix<double>{{1, 0}, {0, 1e-310}}, Vector<double>{1, 0}, 0)) ==
        std::vector<double>{1, 0});
}

TEST_CASE("zeros, and nothing") {
  CHECK(listed(lstsq(Matrix<float>(3, 2), Vector<float>{1, 2, 3})) == std::vector<float>{0, 0});
  CHECK(listed(lstsq(Matrix<float>(0, 2), Vector<float>(0))) == std::vector<float>{0, 0});
  CHECK(listed(pinv(Matrix<float>(1, 2))) == std::vector<float>{0, 0});
  CHECK(eval(pinv(Matrix<float>(4, 0))).cols() == 4);
  CHECK(matrix_rank(Matrix<float>(3, 2)).value() == 0);
  CHECK(matrix_rank(Matrix<float>(3, 0)).value() == 0);
}

TEST_CASE("failures, and the errors that point here") {
  const Matrix<float> A{{1, 2}, {2, 4}};
  Vector<float> x{7, 8};
  CHECK_ERROR(x = solve(A, x), NumericalError, "singular", "lstsq");
  CHECK_ERROR(solve(Matrix<float>(2, 3), x), ShapeError, "wide", "lstsq");
  CHECK_ERROR(lstsq(Matrix<float>(3, 2), x), ShapeError, "[lstsq]", "rows differ");
  CHECK_ERROR(x = exp(x) + lstsq(A / 0, x), NumericalError, "non-finite");
  CHECK(listed(x) == std::vector<float>{7, 8});
  const Scope scope{Checks::deferred};
  x = lstsq(A / 0, x);
  CHECK_ERROR(synchronize(), NumericalError, "non-finite");
  CHECK(all_of(isnan(x)).value());
}

}  // TEST_SUITE("least_norm")
