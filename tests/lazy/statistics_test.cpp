#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("statistics") {

namespace {

// Of each column.
Reference deviations_of(Reference terms) {
  const Reference means = terms.lazy().colwise().mean();
  terms.lazy().rowwise() -= means.lazy().row(0);
  return terms;
}

Reference variances_of(const Reference& terms, Index ddof) {
  const Reference deviations = deviations_of(terms);
  return deviations.lazy().colwise().squaredNorm().transpose().template cast<Wide>() /
         Wide(static_cast<long double>(terms.rows() - ddof));
}

// In the 2-norm, to within so many roundings.
template <Expression E>
bool is_near(const E& e, const Reference& expected, long double roundings = 16) {
  auto result = eval(e);
  run(result, e);
  const Reference error = reference_of(result) - expected;
  return error.lazy().norm() <=
         roundings * epsilon<typename E::value_type> * expected.lazy().norm();
}

}  // namespace

TEST_CASE_TEMPLATE("variances along either axis, in either layout", T, float, cdouble) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>{2, 3}, {301, 40}, {5, 5}}) {
    for (const Layout layout : layouts) {
      INFO(rows, "×", cols);
      const TestMatrix<T> X(rows, cols, layout, Fit::padded, Data::fractions);
      CHECK(is_near(var(X.view, per_col), variances_of(X.value(), 1)));
      CHECK(is_near(var(X.view, per_row, Ddof{0}), variances_of(X.value().transpose(), 0)));
      CHECK(is_near(pow(stddev(X.view, per_row), 2), variances_of(X.value().transpose(), 1)));
      const Reference Z = deviations_of(X.value());
      CHECK(is_near(static_cast<double>(rows - 1) * cov(X.view), Z.transpose() * Z.conjugate()));
    }
  }
}

TEST_CASE("a variance of everything is a scalar") {
  const Matrix<float> A{{1, 2}, {3, 6}};
  CHECK(var(A).value() == doctest::Approx(14.0 / 3));
  CHECK(var(A, Ddof{0}).value() == 3.5);
  CHECK(stddev(A.row(1), Ddof{0}).value() == doctest::Approx(1.5));
  CHECK(var(cast<Index>(A), Ddof{0}).value() == 3.5);
  CHECK(var(A > 2, Ddof{0}).value() == 0.25);
  CHECK(var(randn<float>(100000)).value() == doctest::Approx(1).epsilon(0.02));
}

TEST_CASE("a large mean costs a variance no digits") {
  // The mean is 2^23 + 4/3, which float rounds by a third.
  const Vector<float> x{0x1p23F, 0x1p23F + 1, 0x1p23F + 3};
  CHECK(var(x).value() == doctest::Approx(7.0 / 3));
  CHECK(cov(hstack(x, -x)).at(0, 1) == doctest::Approx(-7.0 / 3));
  CHECK(var(0.1F * ones<float>(1001)).value() < 1e-20F);
}

TEST_CASE("a standard deviation is right wherever it is in range") {
  const Vector<float> x{-1, 0, 1};
  CHECK(stddev(eval(1e30F * x)).value() / 1e30F == doctest::Approx(1));
  CHECK(stddev(eval(1e-30F * x)).value() / 1e-30F == doctest::Approx(1));
  const Vector<float16> halves = cast<float16>(1000 * x);
  CHECK(static_cast<float>(stddev(halves).value()) == 1000);
}

TEST_CASE("too few elements, a NaN or an infinity have no variance") {
  const Matrix<float> A{{1, 2, not_a_number, infinity}, {3, 6, 0, 0}};
  CHECK(listed(isnan(var(A, per_col))) == std::vector{false, false, true, true});
  CHECK(all_of(isnan(stddev(A, per_col, Ddof{2}))).value());
  CHECK(all_of(isnan(cov(A.block(0, 0, 1, 2)))).value());
  CHECK(std::isnan(var(Vector<float>(0), Ddof{0}).value()));
  CHECK(cov(A).at(0, 1) == 4);
}

TEST_CASE_TEMPLATE("softmax and logsumexp along either axis", T, float, double) {
  for (const Layout layout : layouts) {
    const TestMatrix<T> X(70, 70, layout, Fit::padded, Data::fractions);
    const Reference weights = X.value().lazy().array().exp().matrix();
    const Reference sums = weights.lazy().rowwise().sum();
    const Reference shares = sums.lazy().col(0).cwiseInverse().asDiagonal() * weights.lazy();
    CHECK(is_near(softmax(X.view, per_row), shares));
    CHECK(is_near(softmax(X.view.t(), per_col), shares.transpose()));
    CHECK(is_near(softmax(X.view, per_row).t().col(3), shares.lazy().row(3).transpose()));
    CHECK(is_near(softmax(X.view), weights.lazy() / sums.lazy().sum()));
    CHECK(is_near(logsumexp(X.view, per_row), sums.lazy().array().log().matrix()));
  }
}

TEST_CASE("they do not overflow, and minus infinity counts as 0") {
  using Floats = std::vector<float>;
  Matrix<float> A{{1000, 1000, -infinity}, {-1000, -infinity, -infinity}};
  CHECK(logsumexp(A, per_row).at(0) == doctest::Approx(1000 + std::log(2.0)));
  CHECK(listed(logsumexp(A, per_col)) == Floats{1000, 1000, -infinity});
  CHECK(logsumexp(-A).value() == infinity);
  CHECK(std::isnan(logsumexp(Vector<float>{1, not_a_number}).value()));
  CHECK(listed(isnan(softmax(A, per_col).row(0))) == std::vector{false, false, true});
  A = softmax(A, per_row);
  CHECK(listed(A) == Floats{0.5, 0.5, 0, 1, 0, 0});
  CHECK_ERROR(softmax(Vector<float>(0)), ShapeError, "softmax", "no elements");
}

TEST_CASE("squared distances are accurate far from the origin") {
  const Matrix<float> X{{1e7F, 1}, {1e7F + 3, 5}, {-1e7F, 0}};
  const Matrix<float> Y{{1e7F, 1}, {1e7F + 1, 0}};
  Matrix<float> D;
  run(D, sqdist(X, Y));
  CHECK(listed(D.block(0, 0, 2, 2)) == std::vector<float>{0, 2, 25, 29});
  CHECK(sqdist(Matrix<cfloat>{{cfloat{0, 3}}}, Matrix<float>{{4}}).at(0, 0) == 25);
  CHECK(listed(sqdist(Matrix<float>(1, 0), Matrix<float>(2, 0))) == std::vector<float>{0, 0});
  constexpr Index far = Index{1} << 60;
  CHECK(sqdist(Matrix<Index>{{far + 3}}, Matrix<Index>{{far}}).at(0, 0) == 9);
  CHECK_ERROR(sqdist(X, Y.t() * X.t().block(0, 0, 2, 1)), ShapeError, "[sqdist]", "columns differ");
}

}  // TEST_SUITE("statistics")
