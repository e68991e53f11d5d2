// What a failed factorisation throws, when, and what it leaves.
#include "support/systems.hpp"

#include <thread>

using namespace lazuli;
using namespace support;

TEST_SUITE("failures") {

namespace {

using Floats = std::vector<float>;

Matrix<float> singular() { return {{1, 2}, {2, 4}}; }
Matrix<float> indefinite() { return {{1, 2}, {2, 1}}; }
Matrix<float> regular() { return {{4, 0}, {0, 16}}; }

bool is_all_nan(const auto& array) { return all_of(isnan(array)).value(); }

}  // namespace

TEST_CASE_TEMPLATE("a failure names its cause, and leaves the destination", T, ALL_ELEMENT_TYPES) {
  constexpr Index n = 70;
  const Matrix<T> B = matrix_of<T>(fractions<T>(n, 2));
  Matrix<T> X = B;
  Matrix<T> A = matrix_of<T>(definite<T>(n));
  A.set(40, 40, -1);
  CHECK_ERROR(X = solve(spd(A), B), NumericalError, "[chol]", "not positive definite", "41×41");
  CHECK_ERROR(chol(A), NumericalError, "not positive definite");
  A.col(40).fill(0);
  CHECK_ERROR(X = solve(A, B), NumericalError, "singular", "column 40");
  CHECK_ERROR(X = inv(A), NumericalError, "singular");
  CHECK_ERROR(X = solve(trimat(A, lower), B), NumericalError, "singular", "column 40");
  CHECK_ERROR(X = solve(A.block(0, 0, n, 50), B), NumericalError, "singular", "column 40");
  CHECK_ERROR(X = inv(diagmat(A.diag())) * X, NumericalError, "singular", "column 40");
  CHECK_ERROR(X = lu(A).solve(B), NumericalError, "singular", "column 40");

  for (const float bad : {not_a_number, infinity}) {
    A = matrix_of<T>(definite<T>(n));
    A.set(3, 60, bad);
    A.set(60, 3, bad);
    CHECK_ERROR(X = solve(A, B), NumericalError, "non-finite");
    CHECK_ERROR(X = solve(spd(A), B), NumericalError, "non-finite");
    CHECK_ERROR(X = solve(trimat(A, upper), B), NumericalError, "non-finite");
    CHECK_ERROR(det(A).value(), NumericalError, "non-finite");
    CHECK_ERROR(qr(A), NumericalError, "[qr]", "non-finite");
    CHECK_ERROR(eigh(A), NumericalError, "[eigh]", "non-finite");
    CHECK_ERROR(svd(A), NumericalError, "[svd]", "non-finite");
  }
  CHECK(listed(X) == listed(B));
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("an indefinite matrix that overflows on the way still fails") {
  const Matrix<float> A{{1e-30F, 0, 1e30F}, {0, 1, 0}, {1e30F, 0, 1}};
  CHECK_ERROR(chol(A), NumericalError, "not positive definite");
}

TEST_CASE("no term is written before the statement's last check") {
  const Matrix<float> A = regular();
  Matrix<float> X{{1, 2}, {3, 4}};
  CHECK_ERROR(X = A * A + solve(A, A) + solve(singular(), A), NumericalError, "singular");
  CHECK_ERROR(X = hstack(A.col(0), solve(singular(), A.col(1))), NumericalError, "singular");
  CHECK_ERROR(X += inv(singular().t() * singular()) * A, NumericalError, "singular");
  CHECK(listed(X) == Floats{1, 2, 3, 4});
}

TEST_CASE("a NaN on the right side is no failure, and a zero coefficient drops a solve") {
  const Vector<float> b{1, not_a_number};
  CHECK(std::isnan(solve(regular(), b).at(1)));
  CHECK(listed(regular() + 0 * solve(singular(), regular())) == listed(regular()));
}

TEST_CASE("a fuse stops at the statement that fails") {
  const Vector<float> b{1, 2};
  Vector<float> before;
  Vector<float> failing{5, 5};
  Vector<float> after{7, 7};
  CHECK_ERROR(
      fuse(assign(before, b % b), assign(failing, solve(singular(), b)), assign(after, b % b + b)),
      NumericalError, "singular");
  CHECK(listed(before) == Floats{1, 4});
  CHECK(listed(failing) == Floats{5, 5});
  CHECK(listed(after) == Floats{7, 7});
}

TEST_CASE("a deferred failure gives NaN, and the next wait throws once") {
  const Vector<float> b{1, 2};
  const Matrix<float> S = singular();
  const Matrix<float> I = indefinite();
  const Matrix<float> R = regular();
  const Matrix<float> bad = R * not_a_number;
  const Scope scope{Checks::deferred};
  Vector<float> x;
  const auto check = [&](const auto& e, const char* cause) {
    x = solve(R, b);
    CHECK(listed(x) == Floats{0.25, 0.125});
    CHECK_NOTHROW(run(x, e));
    CHECK_ERROR(synchronize(), NumericalError, cause);
    CHECK(is_all_nan(x));
  };
  check(solve(S, b), "singular");
  check(solve(spd(I), b), "not positive definite");
  check(solve(R, solve(spd(I), b - b)) + b, "not positive definite");
  check(solve(trimat(bad, lower, unit_diag), b), "non-finite");
  check(inv(diagmat(b - 1)) * b, "singular");
  check(inv(spd(I)).diag(), "not positive definite");
  check(logdet(spd(I)) * b, "not positive definite");

  x = solve(S, b);
  CHECK_ERROR(x.to_host(), NumericalError, "singular");
  x = solve(spd(I), b);
  x = solve(S, b);
  CHECK_ERROR(Stream(nullptr).wait(), NumericalError, "not positive definite");
  CHECK_NOTHROW(synchronize());

  const auto [values, vectors] = eigh(bad);
  const auto factor = chol(I);
  CHECK_ERROR(synchronize(), NumericalError, "[eigh]");
  CHECK((is_all_nan(values) && is_all_nan(vectors) && is_all_nan(factor.solve(b))));
}

TEST_CASE("a failure belongs to the thread that asked") {
  const Vector<float> b{1, 2};
  const Scope scope{Checks::deferred};
  const Vector<float> x = solve(singular(), b);
  std::thread([&] { CHECK_NOTHROW(listed(solve(regular(), b))); }).join();
  CHECK_ERROR(synchronize(), NumericalError, "singular");
}

TEST_CASE("a capture fails at a replay's next wait, and can be replayed again") {
  Matrix<float> A = regular();
  const Matrix<float> I = indefinite();
  const Vector<float> b{4, 4};
  Vector<float> x(2);
  Vector<float> y(2);
  Vector<float> values(2);
  const Graph solves = capture([&] {
    x = solve(spd(A), b);
    y = lu(A).solve(b) + qr(A).solve(b);
  });
  const Graph with_spectrum = capture([&] {
    solves();
    values = eigh(A).values + svd(A).s;
  });
  for (const Graph* graph : {&solves, &with_spectrum}) {
    A = 1 * I;
    (*graph)();
    CHECK_ERROR(synchronize(), NumericalError, "not positive definite");
    CHECK(is_all_nan(x));
    A = 2 * regular();
    (*graph)();
    CHECK(error_ratio(x + y, Reference{{1.5}, {0.375}}) < pass_mark);
  }
  CHECK(error_ratio(values, Reference{{40}, {40}}) < pass_mark);

  A = 1 * I;
  capture([&] { x = solve(spd(A), b); })();
  CHECK_ERROR(synchronize(), NumericalError, "not positive definite");
}

TEST_CASE("a failure outlives the thread that deferred it") {
  const Matrix<float> A = singular();
  Matrix<float> X(2, 2);
  std::jthread([&] { capture([&] { X = inv(A); })(); }).join();
  CHECK_ERROR(synchronize(), NumericalError, "singular");
  CHECK_NOTHROW(synchronize());
}

TEST_CASE("the failure of a graph that is gone is found among thousands") {
  const std::array matrices{regular(), singular()};
  Matrix<float> X(2, 2);
  for (int k = 0; k < (default_device().is_gpu() ? 200 : 10'000); ++k) {
    capture([&] { X = inv(matrices.at(k == 7 ? 1 : 0)); })();
  }
  CHECK_ERROR(synchronize(), NumericalError, "singular");
  CHECK_NOTHROW(synchronize());
}
}  // TEST_SUITE("failures")
