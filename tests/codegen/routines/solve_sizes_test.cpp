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

TEST_CASE("a small solve is one kernel") {
  const Matrix<float> A = randn<float>(100, 100, Seed{1}) + 30 * eye();
  Vector<float> x;
  CHECK(routines_of(run(x, solve(A, A.col(3)))) == Routines{Routine::lu});
  CHECK(max(abs(x - (arange<Index>(100) == 3))).value() < 1e-5);
  CHECK(routines_of(run(x, solve(spd(A), A.col(3)))) == Routines{Routine::chol});
}

TEST_CASE_TEMPLATE("an SVD by the polar method is as accurate as any", T, float, cdouble) {
  const Index n = default_device().is_gpu() ? 200 : 40;
  for (const long double least : {0.01L, 10 * epsilon<T>, 0.0L}) {
    std::size_t turn = 0;
    for (const auto& values : spectra_down_to(least, n)) {
      const Reference a = reference_of(
          matrix_of<T>(scales_of<T>()[turn++ % 3] * with_singular_values<T>(values, n + 9, n)));
      const auto [U, s, V] = svd(matrix_of<T>(a));
      const Reference u = reference_of(U);
      const Reference v = reference_of(V);
      CHECK(rebuilding_ratio<T>(u * diagonal_of(reference_of(s)) * v.adjoint(), a) < pass_mark);
      CHECK(orthogonality_ratio<T>(u) < pass_mark);
      CHECK(orthogonality_ratio<T>(v) < pass_mark);
    }
  }
}

}  // TEST_SUITE("solve_sizes")
