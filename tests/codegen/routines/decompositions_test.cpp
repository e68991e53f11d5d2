// chol, lu, qr, eigh and svd: their pieces rebuild the matrix, to LAPACK's measures.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("decompositions") {

namespace {

using Sizes = std::pair<Index, Index>;

// The estimate of an inverse's norm is a lower bound.
void check_rcond(long double estimate, const Reference& a) {
  const long double exact = 1 / (one_norm(a) * one_norm(inverse_of(a)));
  CHECK(estimate > 0.99L * exact);
  CHECK(estimate < 4 * exact);
}

template <class T>
void check_svd(const Reference& a) {
  const Svd<T> factors = svd(matrix_of<T>(a));
  const auto& s = factors.s;
  REQUIRE(s.size() == std::min(a.rows(), a.cols()));
  check_svd_ratios(factors, a);
  CHECK(std::ranges::is_sorted(s.to_host(), std::greater{}));
  CHECK(min(s).value() >= 0);
}

}  // namespace

TEST_CASE_TEMPLATE("chol", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 6, 140}) {
    const Reference a = definite<T>(n);
    const Reference b = fractions<T>(n, 3);
    const auto factor = chol(matrix_of<T>(triangle_of(a, lower), row_major));
    const Reference l = reference_of(factor.L());
    CHECK(agree(l, triangle_of(l, lower)));
    CHECK(rebuilding_ratio<T>(l * reference_of(factor.U()), a) < pass_mark);
    Matrix<T> X;
    CHECK(count_of(Routine::chol, run(X, factor.solve(matrix_of<T>(b)))) == 0);
    CHECK(residual_ratio(a, X, b) < pass_mark);
    check_rcond(factor.rcond().value(), a);
  }
}

TEST_CASE_TEMPLATE("lu", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 6, 140}) {
    const Reference a = general<T>(n, n);
    const Reference b = fractions<T>(n, 1);
    const auto factors = lu(matrix_of<T>(a));
    const Reference product = reference_of(factors.L()) * reference_of(factors.U());
    CHECK(rebuilding_ratio<T>(product, a(factors.pivots().to_host(), Eigen::seqN(0, n))) <
          pass_mark);
    CHECK(rebuilding_ratio<T>(product, reference_of(factors.P()) * a) < pass_mark);
    CHECK(residual_ratio(a, factors.solve(matrix_of<T>(b).col(0)), b) < pass_mark);
    check_rcond(factors.rcond().value(), a);
  }
}

TEST_CASE_TEMPLATE("qr", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : {Sizes{1, 1}, {9, 9}, {150, 70}, {5, 12}}) {
    const Reference a = general<T>(m, n);
    const Reference b = fractions<T>(m, 2);
    const auto factors = qr(matrix_of<T>(a));
    const Reference q = reference_of(factors.Q());
    const Reference r = reference_of(factors.R());
    CHECK(agree(r, triangle_of(r, upper)));
    CHECK(rebuilding_ratio<T>(q * r, a) < pass_mark);
    CHECK(orthogonality_ratio<T>(q) < pass_mark);
    CHECK(rebuilding_ratio<T>(reference_of(factors.Q().h()), q.adjoint()) < pass_mark);
    if (m < n) {
      CHECK_ERROR(factors.solve(matrix_of<T>(b)), ShapeError, "wide");
    } else {
      CHECK(error_ratio(factors.solve(matrix_of<T>(b)), inverse_of(a) * b) < pass_mark);
      check_rcond(factors.rcond().value(), r);
    }
  }
}

TEST_CASE_TEMPLATE("eigh", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {1, 5, 90}) {
    const Reference a = definite<T>(n) - 9.0L * Reference::Identity(n, n);
    const auto [values, vectors] = eigh(matrix_of<T>(triangle_of(a, lower), row_major));
    const Reference v = reference_of(vectors);
    CHECK(rebuilding_ratio<T>(v * reference_of(values).col(0).asDiagonal() * v.adjoint(), a) <
          pass_mark);
    CHECK(orthogonality_ratio<T>(v) < pass_mark);
    CHECK(std::ranges::is_sorted(values.to_host()));
  }
}

TEST_CASE_TEMPLATE("the eigenvectors of a matrix of rank one are orthogonal", T, float, cdouble) {
  for (Index n = 33; n < 70; ++n) {
    CHECK(orthogonality_ratio<T>(reference_of(eigh(ones<T>(n, n)).vectors)) < pass_mark);
  }
}

TEST_CASE_TEMPLATE("svd", T, ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : {Sizes{1, 1}, {1, 4}, {7, 7}, {90, 40}, {33, 61}}) {
    check_svd<T>(fractions<T>(m, n));
  }
  check_svd<T>(Reference::Ones(50, 40));
  check_svd<T>(0x1p100L * fractions<T>(20, 20));
  check_svd<T>(0x1p-100L * fractions<T>(20, 20));
}

TEST_CASE("singular values may repeat") {
  for (Index n = 17; n < 80; n += 3) {
    Reference ones_and_steps = Reference::Ones(n, n);
    Reference bidiagonal = Reference::Zero(n, n);
    for (Index i = 0; i < n; ++i) {
      ones_and_steps(i, i) += static_cast<long double>(i % 3);
      bidiagonal(i, i) = i % 5 == 0 ? 0 : 1;
      bidiagonal(i / 2, i / 2 + 1) = i % 7 < 3 ? 0 : 1;
    }
    check_svd<double>(ones_and_steps);
    check_svd<double>(bidiagonal);
  }
}

TEST_CASE("rcond tells how near to singular a matrix is") {
  const auto k = linspace<double>(1, 8, 8);
  const Matrix<double> hilbert = 1 / (each_col(k) + each_row(k) - 1);
  check_rcond(lu(hilbert).rcond().value(), reference_of(hilbert));
  check_rcond(chol(hilbert).rcond().value(), reference_of(hilbert));
  CHECK(lu(Matrix<double>{{1, 2}, {2, 4}}).rcond().value() == 0);
}

TEST_CASE("a factorisation outlives its matrix, and its formulas follow it") {
  Matrix<double> A{{4, 0}, {0, 16}};
  const Vector<double> b{4, 4};
  auto factor = chol(A);
  const auto x = factor.solve(b);
  A.fill(0);
  CHECK(listed(x) == std::vector{1, 0.25});
  factor = chol(A + eye());
  CHECK(listed(x) == listed(b));
  CHECK(listed(factor.solve(b)) == listed(b));
}

TEST_CASE("decompositions check their shapes, and may be empty") {
  const Matrix<double> A(3, 2);
  CHECK_ERROR(chol(A), ShapeError, "[chol]", "3×2");
  CHECK_ERROR(lu(A), ShapeError, "[lu]", "3×2");
  CHECK_ERROR(eigh(A), ShapeError, "[eigh]", "3×2");
  const Matrix<double> none;
  CHECK(eigh(none).values.size() == 0);
  CHECK(svd(Matrix<double>(3, 0)).U.rows() == 3);
  CHECK(eval(qr(Matrix<double>(3, 0)).Q()).rows() == 3);
  CHECK(lu(none).pivots().size() == 0);
  CHECK(chol(none).rcond().value() == 1);
}

}  // TEST_SUITE("decompositions")
