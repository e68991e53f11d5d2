// A GPU's solves change their method with the order: from one block to the vendor's routines.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("solve_sizes") {

TEST_CASE_TEMPLATE("every order that a block takes, and the next", T, ALL_ELEMENT_TYPES) {
  const Index step = default_device().is_gpu() ? 16 : 64;
  for (Index n = 9; n <= 129; n += n % 32 == 0 ? 1 : step - n % step) {
    CAPTURE(n);
    const auto values = spectra_down_to(std::sqrt(epsilon<T>), n)[(n + n / 16) % 4];
    const Reference root = with_singular_values<T>(values, n, n);
    const long double scale = scales_of<T>()[n % 3] / (n % 3 == 2 ? 64 : 1);
    const Matrix<T> A = matrix_of<T>(scale * root, layouts[n % 2]);
    const Matrix<T> S = matrix_of<T>(scale * definite<T>(n).lazy() / (8.0L * n));
    const Matrix<T> B = matrix_of<T>(scale * root * fractions<T>(n, n % 32 == 16 ? 1 : 70));
    const Reference a = reference_of(A);
    const Reference b = reference_of(B);
    CHECK(residual_ratio(a, solve(A, B), b) < pass_mark);
    CHECK(residual_ratio(a, eval(B.t() * inv(A.t())).t(), b) < pass_mark);
    CHECK(residual_ratio(a, lu(A).solve(B), b) < pass_mark);
    CHECK(residual_ratio(reference_of(S), solve(spd(S), B), b) < pass_mark);
    CHECK(residual_ratio(reference_of(S), chol(S).solve(B), b) < pass_mark);
  }
}

TEST_CASE_TEMPLATE("a few right sides are substituted in slabs", T, float, cdouble) {
  for (const auto& [n, columns] : {std::pair<Index, Index>{129, 1}, {192, 128}, {301, 3}}) {
    CAPTURE(n);
    const Matrix<T> A = matrix_of<T>(fractions<T>(n, n), layouts[n % 2]);
    const Matrix<T> B = matrix_of<T>(fractions<T>(n, columns));
    const Reference a = reference_of(A);
    const Reference b = reference_of(B);
    const auto kept = lu(A);
    CHECK(residual_ratio(a, kept.solve(B), b) < pass_mark);
    CHECK(residual_ratio(a.adjoint(), solve(A.h(), B), b) < pass_mark);
    CHECK(residual_ratio(a.transpose(), eval(B.t() * inv(A)).t(), b) < pass_mark);
    const Matrix<T> S = matrix_of<T>(definite<T>(n), layouts[n % 2]);
    CHECK(residual_ratio(reference_of(S), solve(spd(S), B), b) < pass_mark);
    for (const Triangle triangle : {lower, upper}) {
      const auto U = trimat(S, triangle);
      CHECK(residual_ratio(reference_of(U), solve(U, B), b) < pass_mark);
      CHECK(residual_ratio(reference_of(conj(U)), solve(conj(U), B), b) < pass_mark);
    }
  }
}

TEST_CASE("an infinity on the right spoils only the unknowns that follow it") {
  const Matrix<float> L = 2 * eye<float>(200) - (randu<float>(200, 200, Seed{1}) + 1) / 400;
  Vector<float> b = ones<float>(200);
  b.segment(70, 1) = std::numeric_limits<float>::infinity();
  const Vector<float> x = solve(trimat(L, lower), b);
  CHECK(all_of(isfinite(x.segment(0, 70))));
  CHECK(all_of(isinf(x.segment(70, 130))));
}

TEST_CASE("each of very many right sides has a thread") {
  constexpr Index rows = (1 << 16) + 5;
  for (const Index n : {33, 64, 100, 150}) {
    CAPTURE(n);
    const Matrix<double> X = randi(-9, 10, rows, n, Seed{1});
    const Matrix<double> A = randi(-1, 2, n, n, Seed{2}) + 1000 * eye();
    for (const Triangle triangle : {lower, upper}) {
      Matrix<double> Y = X * trimat(A, triangle);
      Y = Y * inv(trimat(A, triangle));
      CHECK(max(abs(Y - X)).value() < 1e-13);
    }
    const Vector<double> w = A.col(1);
    CHECK(max(abs(solve(X, eval(X * w)) - w)).value() < 1e-10);
  }
}

TEST_CASE_TEMPLATE("many right sides keep their infinities and their largest numbers", T, float,
                   double) {
  constexpr T largest = std::numeric_limits<T>::max();
  const Matrix<T> R = 0.75 * eye<T>(128);
  Matrix<T> B = ones<T>(1 << 16, 128);
  B.block(0, 127, 1, 1) = largest * T{0.625};
  B.block(1, 127, 1, 1) = std::numeric_limits<T>::infinity();
  B = B * inv(trimat(R, upper));
  CHECK(std::abs(B.at(0, 127) / largest - 5.0 / 6) < 1e-6);
  CHECK(std::isinf(B.at(1, 127)));
}

TEST_CASE("a small solve is one kernel") {
  const Matrix<float> A = randn<float>(100, 100, Seed{1}) + 30 * eye();
  Vector<float> x;
  CHECK(routines_of(run(x, solve(A, A.col(3)))) == Routines{Routine::lu});
  CHECK(max(abs(x - (arange<Index>(100) == 3))).value() < 1e-5);
  CHECK(routines_of(run(x, solve(spd(A), A.col(3)))) == Routines{Routine::chol});
}

TEST_CASE("but the vendor substitutes very many right sides") {
  const Matrix<double> A = randn<double>(16, 16, Seed{1}) + 30 * eye();
  for (const auto& [columns, last] : {std::pair{16'384, Routine::lu}, {16'385, Routine::solve}}) {
    const Matrix<double> X = randn<double>(16, columns, Seed{2});
    const Matrix<double> B = A * X;
    CHECK(routines_of(explain(X, solve(A, B), Target::cuda)).back() == last);
    CHECK(norm(solve(A, B) - X).value() < 1e-11);
  }
}

}  // TEST_SUITE("solve_sizes")
