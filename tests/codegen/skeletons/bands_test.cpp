// sbmat, hbmat, tbmat and gbmat
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("bands") {

TEST_CASE_TEMPLATE("each one-sided band is a factor and an operand", T, double, cfloat) {
  struct Case {
    Index n;
    Index k;
    Triangle triangle;
    Layout layout;
  };
  for (const Case& given : {Case{75, 3, upper, col_major},
                            {70, 3, lower, row_major},
                            {4, 9, lower, col_major},
                            {3, 0, upper, row_major}}) {
    INFO(given.n, " ", given.k);
    const Triangle triangle = given.triangle;
    const Reference a = random_reference<T>(given.n, given.n);
    const auto check = [&](Kind kind, Routine routine, const auto& wrap) {
      const Half half(a, kind, triangle, given.k);
      const Matrix<T> Ab = matrix_of<T>(half.band, given.layout);
      check_as_factor(wrap(Ab), half.whole, routine);
      check_as_operand(wrap(Ab), half.whole);
    };
    check(Kind::symmetric, Routine::sbmv, [&](const auto& Ab) { return sbmat(Ab, triangle); });
    check(Kind::hermitian, Routine::hbmv, [&](const auto& Ab) { return hbmat(Ab, triangle); });
    const Diag diag = triangle == upper ? unit_diag : Diag::stored;
    check(diag == unit_diag ? Kind::unit : Kind::triangular, Routine::tbmv,
          [&](const auto& Ab) { return tbmat(Ab, triangle, diag); });
  }
}

TEST_CASE_TEMPLATE("a general band has any shape, and its storage may have spare rows", T, float,
                   cdouble) {
  for (const auto& [m, n] : {std::pair<Index, Index>{90, 40}, {41, 600}, {1, 5}, {6, 1}}) {
    INFO(m, " ", n);
    const Reference a = banded(random_reference<T>(m, n), 2, 4);
    Matrix<T> Ab = not_a_number * ones<T>(9, n);
    Ab.block(0, 0, 7, n) = matrix_of<T>(band_storage(a, 2, 4));
    check_as_factor(gbmat(Ab, m, 2, 4), a, Routine::gbmv);
    check_as_operand(gbmat(Ab, m, 2, 4), a);
  }
}

TEST_CASE("an infinity in x reaches only the rows whose band meets it") {
  Vector<float> x = ones<float>(5);
  x.set(0, infinity);
  CHECK(listed(sbmat(ones<float>(2, 5), lower) * x) ==
        std::vector<float>{infinity, infinity, 3, 3, 2});
}

TEST_CASE("a band is never made dense in a product") {
  constexpr Index n = 1 << 21;
  const Matrix<float> Ab = ones<float>(2, n);
  const auto A = sbmat(Ab, upper);
  const Vector<float> x = ones<float>(n);
  const Matrix<float> X = ones<float>(n, 3);
  Vector<float> y;
  const auto middle = [&](const auto& e) {
    CHECK(run(y, e).temporary_bytes() <= 12 * Index{sizeof(float)} * n);
    return y.at(n / 2);
  };
  CHECK(middle(A * A * A * x) == 27);
  CHECK(middle(diagmat(2 * x) * A * diagmat(x) * x) == 6);
  CHECK(middle((A + 2 * eye()) * x) == 5);
  CHECK(middle((A - tbmat(Ab, lower) / 2) * x) == 2);
  CHECK(middle((A * X).col(1)) == 3);
  CHECK(middle((X.t() * A).row(1).t()) == 3);
  CHECK(middle(relu(Scalar<float>(2) * A * x - 1)) == 5);
  CHECK(middle(A.diag() + A.col(n / 2 + 1)) == 2);
  CHECK(middle(cast<float>(sbmat(cast<float16>(Ab), upper) * cast<float16>(x))) == 3);
  CHECK(trace(A).value() == n);
  CHECK(middle(trimat(gbmat(Ab, n, 1, 0), upper, unit_diag) * x) == 1);
  CHECK(middle(cast<float>(abs(-cast<double>(A)) * cast<double>(x))) == 3);
  CHECK(middle(sum(A, per_col)) == 3);
  CHECK(norm(A).value() == doctest::Approx(std::sqrt(3.0 * n - 2)));
  CHECK_ERROR(max(A).value(), ShapeError, "2^34", "visits its zeros");
}

TEST_CASE("arithmetic on bands stays a band") {
  constexpr Index n = 400;
  const Reference g = banded(random_reference<cfloat>(n, n), 2, 1);
  const Half half(random_reference<cfloat>(n, n), Kind::hermitian, upper, 3);
  const auto G = gbmat(matrix_of<cfloat>(band_storage(g, 2, 1)), n, 2, 1);
  const auto H = hbmat(matrix_of<cfloat>(half.band), upper);
  const TestVector<cfloat> x(n);
  const auto check = [&](const auto& A, const Reference& a) {
    Vector<cfloat> y;
    CHECK(run(y, A * x.view).flops() < 400 * n);
    CHECK(agree(reference_of(y), a * x.value()));
    CHECK(agree(reference_of(sum(A, per_col).h()), a.colwise().sum().conjugate()));
    CHECK(norm(A).value() == doctest::Approx(static_cast<double>(a.norm())));
  };
  check(trimat(G.h() - H / 2, lower).t(),
        triangle_of(g.adjoint() - 0.5L * half.whole, lower).transpose());
  check(G.t() + diagmat(x.view), g.transpose() + Reference(x.value().asDiagonal()));
  check(H, half.whole);
}

TEST_CASE("a band may be written over by its own product") {
  Matrix<double> Ab{{0, 1, 2}, {3, 4, 5}};
  Ab.row(1) = Ab.row(1) * sbmat(Ab, upper);
  CHECK(listed(Ab.row(1)) == std::vector<double>{13, 29, 33});
}

TEST_CASE("band shapes are checked") {
  const Matrix<float> Ab(3, 5);
  CHECK_ERROR(gbmat(Ab, 5, 2, 1), ShapeError, "[gbmat]", "3×5", "kl = 2", "ku = 1", "4 rows");
  CHECK_ERROR(gbmat(Ab, 5, -1, 1), ShapeError, "kl = -1");
  CHECK_ERROR(gbmat(Ab, -5, 1, 1), ShapeError, "m = -5");
  CHECK_ERROR(tbmat(Matrix<float>(0, 4), upper), ShapeError, "[tbmat]", "0×4", "1 row");
  CHECK_ERROR(sbmat(Ab, upper) * Vector<float>(3), ShapeError, "5×5", "3×1");
  CHECK(listed(gbmat(Matrix<float>(3, 0), 2, 1, 1) * Vector<float>()) == std::vector<float>{0, 0});
}

}  // TEST_SUITE("bands")
