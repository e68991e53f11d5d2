// Tall matrices, which a GPU takes through its own QR.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("tall") {

namespace {

using Sizes = std::pair<Index, Index>;

// The larger ones need several levels, and the last tries Cholesky's QR.
std::vector<Sizes> tall_sizes() {
  if (default_device().is_gpu()) {
    return {{256, 1}, {777, 5}, {9001, 16}, {2400, 33}};
  }
  return {{300, 5}};
}

}  // namespace

TEST_CASE_TEMPLATE("qr and svd at every condition number", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : tall_sizes()) {
    CAPTURE(n);
    const Reference left = orthonormal(m, n, detail::is_complex_v<T>);
    const Reference right = orthonormal(n, n, detail::is_complex_v<T>);
    std::size_t turn = 0;
    // The last is nearly too much for Cholesky's QR.
    auto spectra = spectra_down_to(epsilon<T> / 100, n);
    spectra.back() = spectra_down_to(3e-6L, n).front();
    for (const auto& values : spectra) {
      const long double scale = scales_of<T>()[turn % 3];
      const Matrix<T> A = matrix_of<T>(left * (scale * diagonal_of(column_of(values)) * right),
                                       layouts[turn++ % 2]);
      const Reference a = reference_of(A);
      const Qr<T> factors = qr(A);
      const Reference q = reference_of(factors.Q());
      CHECK(error_ratio<T>(q * reference_of(factors.R()), a) < pass_mark * n);
      CHECK(error_ratio<T>(q.adjoint() * q, Reference::Identity(n, n)) < pass_mark * n);
      const auto [U, s, V] = svd(A);
      const Reference u = reference_of(U);
      CHECK(error_ratio<T>(u * (diagonal_of(reference_of(s)) * reference_of(V).adjoint()), a) <
            pass_mark * n);
      CHECK(error_ratio<T>(u.adjoint() * u, Reference::Identity(n, n)) < pass_mark * n);
      CHECK(error_ratio(svdvals(A), reference_of(s)) < pass_mark * n);
    }
  }
}

TEST_CASE_TEMPLATE("the residual of a fit is orthogonal to the columns", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : tall_sizes()) {
    CAPTURE(n);
    const long double least = n % 2 == 0 ? std::sqrt(epsilon<T>) : 1e-4L;
    const Reference a = with_singular_values<T>(spectra_down_to(least, n).front(), m, n);
    const Reference b = fractions<T>(m, 3);
    const Matrix<T> A = matrix_of<T>(a);
    const Matrix<T> B = matrix_of<T>(b, row_major);
    const auto check = [&](const Matrix<T>& X) {
      const Reference x = reference_of(X);
      const long double size = a.norm() * (a.norm() * x.norm() + b.norm());
      CHECK((a.adjoint() * (b - a * x)).norm() < pass_mark * epsilon<T> * size);
    };
    check(solve(A, B));
    check(qr(A).solve(B));
    check(lstsq(A, B, 0));
  }
}

// The library's own products check these, since the oracle's would take minutes.
TEST_CASE_TEMPLATE("many columns, by the quick way, a sketch and the tree", T, ALL_ELEMENT_TYPES) {
  const bool is_gpu = default_device().is_gpu();
  const Index n = detail::is_complex_v<T> ? 51 : 131;
  const Index m = is_gpu ? 141001 : 400;
  const Matrix<T> turn = matrix_of<T>(orthonormal(n, n, detail::is_complex_v<T>));
  const Vector<T> x = randn<T>(n, Seed{1});
  const auto bound = static_cast<double>(pass_mark * epsilon<T>);
  // Rows that are 8n apart meet in one row of a sketch, and it fails if those outweigh the rest.
  for (const auto& [least, weight] : {std::pair{1e-3L, 1.0},
                                      {3e-6L, 1.0},
                                      {std::sqrt(epsilon<T>) / 10, 1.0},
                                      {epsilon<T> / 100, 1.0},
                                      {epsilon<T> / 100, 1e6}}) {
    const Matrix<T> values =
        matrix_of<T>(diagonal_of(column_of(spectra_down_to(least, n).front())));
    const Vector<T> weights = where(mod(arange<Index>(m), 8 * n) == 0, weight, ones<T>(m));
    const Matrix<T> A = diagmat(weights) * randn<T>(m, n, Seed{2}) * eval(values * turn);
    const Qr<T> factors = qr(A);
    const Matrix<T> Q = factors.Q();
    using W = std::conditional_t<detail::is_complex_v<T>, cdouble, double>;
    CHECK((norm(Q * eval(factors.R()) - A) / norm(A)).value() < bound);
    CHECK(norm(cast<W>(Q).h() * cast<W>(Q) - eye()).value() < bound * std::sqrt(n));
    if (least > 100 * epsilon<T>) {
      CHECK((norm(solve(A, eval(A * x)) - x) / norm(x)).value() < bound / least);
    }
  }
}

TEST_CASE("a fit is one pass, and fails as any other does") {
  Matrix<float> A = randn<float>(5000, 12, Seed{1});
  const Vector<float> b = randn<float>(5000, Seed{2});
  Vector<float> x;
  const Plan plan = run(x, solve(A, b));
  CHECK(count_of(Routine::qr, plan) == 1);
  CHECK(plan.temporary_bytes() < A.size());
  const std::vector<float> before = x.to_host();
  A.col(7) = A.col(2) - 0.3F * A.col(5);
  CHECK_ERROR(x = solve(A, b), NumericalError, "column 7", "lstsq");
  CHECK_ERROR(x = qr(A).solve(b), NumericalError, "column 7", "lstsq");
  CHECK(matrix_rank(A).value() == 11);
  A.set(4999, 3, infinity);
  CHECK_ERROR(x = solve(A, b), NumericalError, "non-finite", "in 1 of");
  CHECK_ERROR(qr(A), NumericalError, "non-finite");
  CHECK_ERROR(svd(A), NumericalError, "non-finite");
  CHECK(x.to_host() == before);
}

// It is NIST's Wampler1, whose coefficients are all 1, with each observation made many times.
TEST_CASE("a polynomial fit keeps the digits that Householder's method gives it") {
  const Vector<double> x = mod(arange<Index>(21 * 300), 21);
  const Matrix<double> powers = round(pow(each_col(x), each_row(arange<double>(6))));
  const Vector<double> y = sum(powers, per_row);
  const double error = max(abs(solve(powers, y) - 1)).value();
  const Scope scope{Kernels::vendor};
  CHECK(error < std::clamp(3 * max(abs(solve(powers, y) - 1)).value(), 1e-9, 1e-7));
}

TEST_CASE("columns of zeros, and of very different sizes") {
  Matrix<float> A = randn<float>(3000, 6, Seed{1});
  A.col(0) *= 0x1p100F;
  A.col(4) *= 0x1p-110F;
  const Vector<float> x{0x1p-100F, 1, 2, 3, 0x1p110F, 4};
  CHECK(max(abs(solve(A, A * x) / x - 1)).value() < 1e-4);
  A.col(2) = 0;
  CHECK(orthogonality_ratio<float>(reference_of(qr(A).Q())) < 1);
}

}  // TEST_SUITE("tall")
