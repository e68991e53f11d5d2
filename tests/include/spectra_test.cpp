// Spectra without their vectors, general and generalised eigenproblems, and slogdet.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("spectra") {

namespace {

// The ratio in LAPACK's tests of eigenvectors: |a*v - b*v*diag(values)|/(n |a| |v| eps).
template <class T, class Pairs>
long double eigen_ratio(const Reference& a, const Reference& b, const Pairs& found) {
  const Reference v = reference_of(found.vectors);
  return one_norm(a * v - b * v * diagonal_of(reference_of(found.values))) /
         (static_cast<long double>(a.rows()) * one_norm(a) * one_norm(v) * epsilon<T> / 2);
}

template <class T>
void check_eig(const Reference& a) {
  const Eig<T> found = eig(matrix_of<T>(a, row_major));
  CHECK(eigen_ratio<T>(a, Reference::Identity(a.rows(), a.rows()), found) < pass_mark);
  CHECK(max(abs(norm(found.vectors, per_col) - 1)).value() < pass_mark * epsilon<T>);
}

}  // namespace

TEST_CASE_TEMPLATE("svdvals, eigvalsh and cond on every kind of spectrum", T, ALL_ELEMENT_TYPES) {
  constexpr Index n = 12;
  const Reference q = orthonormal(n, n, detail::is_complex_v<T>);
  for (const auto& values : spectra_down_to(10 * epsilon<T>, n)) {
    for (const long double scale : scales_of<T>()) {
      const Reference expected = scale * column_of(values);
      const Matrix<T> tall = matrix_of<T>(scale * with_singular_values<T>(values, 40, n));
      CHECK(error_ratio(svdvals(tall), expected) < pass_mark * n);
      CHECK(error_ratio(svdvals(tall.h()), expected) < pass_mark * n);
      const Reference negative = -(q * diagonal_of(expected) * q.adjoint());
      CHECK(error_ratio(eigvalsh(matrix_of<T>(triangle_of(negative, lower))), -expected) <
            pass_mark * n);
    }
  }
  const Reference graded = with_singular_values<T>(spectra_down_to(0.01, n)[0], n, 30);
  for (const long double scale : scales_of<T>()) {
    CHECK(cond(matrix_of<T>(scale * graded)).value() == doctest::Approx(100).epsilon(1e-3));
  }
}

TEST_CASE("cond at the edges") {
  CHECK(cond(Matrix<float>(3, 2)).value() == infinity);
  CHECK(cond(Matrix<float>(0, 2)).value() == 1);
  CHECK(cond(Matrix<float>{{3e38F, 3e38F}, {3e38F, -3e38F}}).value() == doctest::Approx(1));
}

TEST_CASE_TEMPLATE("eig", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 2, 7, 60}) {
    const Reference a = fractions<T>(n, n);
    for (const long double scale : scales_of<T>()) {
      check_eig<T>(scale / 8 * a);
    }
    // Every vector solves the equation for its own value, so only their number shows a lost one.
    const auto [values, vectors] = eig(matrix_of<T>(a));
    CHECK(matrix_rank(vectors).value() == n);
    CHECK(std::abs(Wide(sum(values).value()) - a.trace()) <
          pass_mark * epsilon<T> * one_norm(a) * n);
  }
  Reference defective = Reference::Identity(5, 5);
  defective.lazy().diagonal(1).setOnes();
  check_eig<T>(defective);
}

TEST_CASE("a real matrix has exactly real values, and exactly conjugate pairs") {
  const auto [values, vectors] = eig(Matrix<double>{{0, -2, 0}, {2, 0, 0}, {0, 0, 3}});
  CHECK(count(imag(values) == 0 && real(values) == 3).value() == 1);
  const Index up = argmax(imag(values)).value();
  const Index down = argmin(imag(values)).value();
  CHECK(values.at(up).imag() == doctest::Approx(2));
  CHECK(values.at(up) == std::conj(values.at(down)));
  CHECK(max(imag(eig(Matrix<double>{{0, 1e210}, {-1e-210, 0}}).values)).value() ==
        doctest::Approx(1));
  CHECK(listed(vectors.col(up)) == listed(conj(vectors.col(down))));
}

TEST_CASE_TEMPLATE("eigh of a pair", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 6, 50}) {
    const Reference a = definite<T>(n) - 9.0L * Reference::Identity(n, n);
    const Reference b = definite<T>(n);
    const Eigh<T> found =
        eigh(matrix_of<T>(triangle_of(a, lower)), matrix_of<T>(triangle_of(b, lower), row_major));
    CHECK(eigen_ratio<T>(a, b, found) < pass_mark);
    const Reference v = reference_of(found.vectors);
    CHECK(error_ratio<T>(v.adjoint() * b * v, Reference::Identity(n, n)) < pass_mark * n);
    CHECK(std::ranges::is_sorted(found.values.to_host()));
  }
}

TEST_CASE_TEMPLATE("slogdet", T, ALL_ELEMENT_TYPES) {
  const auto check = [](const auto& A, Wide expected) {
    const auto [sign, log] = slogdet(A);
    CHECK(std::abs(Wide(sign.value()) - expected / std::abs(expected)) < 1e-4);
    CHECK(std::abs(log.value() - std::log(std::abs(expected))) < 1e-3);
  };
  for (const Index n : {1, 2, 3, 6, 60}) {
    const Reference a = 1024.0L * general<T>(n, n);
    const Matrix<T> A = matrix_of<T>(a);
    check(A, determinant_of(a));
    check(-A.h(), determinant_of(-a.adjoint()));
    const Reference b = -definite<T>(n);
    const Matrix<T> B = matrix_of<T>(b);
    check(spd(-B), determinant_of(-b));
    check(trimat(B, upper), b.diagonal().prod());
    check(trimat(B, upper, unit_diag), 1);
  }
  check(spd(trimat(Matrix<T>{{9, 0}, {0.5, 9}}, lower, unit_diag)), 0.75);
  const T turn = coefficient<T>(0.6F, 0.8F);
  CHECK(abs(slogdet(diagmat(turn * ones<T>(100000))).sign).value() == doctest::Approx(1));
  const auto [sign, log] = slogdet(ones<T>(3, 3));
  CHECK(sign.value() == T{0});
  CHECK(log.value() == -infinity);
  check(Matrix<T>(0, 0), 1);
}

TEST_CASE("empty matrices have empty spectra") {
  const Matrix<double> none(0, 0);
  CHECK(eig(none).vectors.size() == 0);
  CHECK(eigh(none, none).values.size() == 0);
  CHECK(eigvalsh(none).size() == 0);
  CHECK(svdvals(Matrix<double>(4, 0)).size() == 0);
}

TEST_CASE("mistakes") {
  const Matrix<float> wide(2, 3);
  const Matrix<float> I = eye<float>(2);
  CHECK_ERROR(eig(wide), ShapeError, "[eig]", "square");
  CHECK_ERROR(eigvalsh(wide), ShapeError, "[eigvalsh]", "square");
  CHECK_ERROR(slogdet(wide), ShapeError, "[slogdet]", "square");
  CHECK_ERROR(eigh(I, wide), ShapeError, "[eigh]", "square");
  CHECK_ERROR(eigh(I, eye<float>(3)), ShapeError, "[eigh]", "2×2", "3×3");
  CHECK_ERROR(eigh(I, -I), NumericalError, "not positive definite");
  CHECK_ERROR(eigh(I, Matrix<float>{{1, 1}, {1, 1 + 0x1p-23F}}), NumericalError, "singular");
  for (const float bad : {not_a_number, infinity}) {
    const Matrix<float> A{{1, 2}, {bad, 1e30F}};
    CHECK_ERROR(eig(A), NumericalError, "[eig]", "in 1 of its elements");
    CHECK_ERROR(eigvalsh(A), NumericalError, "[eigvalsh]", "in 1 of its elements");
    CHECK_ERROR(cond(A), NumericalError, "[svdvals]", "in 1 of its elements");
    CHECK_ERROR(slogdet(A), NumericalError, "in 1 of its elements");
  }
}

}  // TEST_SUITE("spectra")
