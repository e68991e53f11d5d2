// Formulas of sparse matrices that visit only their entries.
#include "support/sparse.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("sparse_formulas") {

namespace {

LAZULI_FUNCTION(twice_cubed, (a), 2 * a * a * a);

// The formula has the same value of the dense matrix, whose own tests are against Eigen.
template <class T>
void check_like_dense(const Sparse<T>& S, const auto& formula) {
  const Matrix<T> D = S;
  const auto expected = eval(formula(D));
  auto found = eval(0 * expected);
  CHECK(!visits_zeros(run(found, formula(S))));
  const Reference exact = reference_of(expected);
  const long double bound = 200 * epsilon<T> * (1 + exact.cwiseAbs().maxCoeff());
  CHECK(agree(reference_of(found), exact, Reference::Constant(exact.rows(), exact.cols(), bound)));
}

#define CHECK_LIKE_DENSE(...)                                        \
  {                                                                  \
    INFO(#__VA_ARGS__);                                              \
    check_like_dense(S, [&](const auto& A) { return __VA_ARGS__; }); \
  }

template <class T>
std::array<Sparse<T>, 2> even_and_uneven() {
  return {sparse_of<T>(scattered<T>(600, 600, 97)), sparse_of<T>(uneven<T>(600, 600))};
}

}  // namespace

TEST_CASE("every reduction, along either axis and of the whole") {
  for (const Sparse<float>& S : even_and_uneven<float>()) {
    const auto along = [&](auto... axis) {
      CHECK_LIKE_DENSE(sum(abs(A), axis...) + norm(A, axis...) + mean(A, axis...));
      CHECK_LIKE_DENSE(max(-abs(A), axis...) + 10 * min(A, axis...));
      CHECK_LIKE_DENSE(argmax(-abs(A), axis...) - argmin(A, axis...));
      CHECK_LIKE_DENSE(count(A > 0, axis...) + any_of(A == 0, axis...));
      CHECK_LIKE_DENSE(var(A, axis...));
    };
    along();
    along(per_col);
    CHECK_LIKE_DENSE(logsumexp(A, per_row));
    CHECK_LIKE_DENSE(prod(sign(A), per_row) + all_of(A != 0, per_row));
    CHECK_LIKE_DENSE(stddev(A.t(), per_row));
    CHECK_LIKE_DENSE(1000 * mean(A));
    CHECK_LIKE_DENSE(sum(exp(A)) / 1000);
  }
}

TEST_CASE("reductions agree with Eigen, with full rows, empty ones and NaN") {
  const Reference a = uneven<double>(40, 300);
  const Sparse<double> S = sparse_of<double>(a);
  CHECK(agree(reference_of(sum(abs(S), per_row)), a.cwiseAbs().rowwise().sum().cast<Wide>()));
  CHECK(agree(reference_of(min(S, per_row)), a.real().rowwise().minCoeff().cast<Wide>()));
  CHECK(
      agree(reference_of(max(S, per_col)), a.real().colwise().maxCoeff().transpose().cast<Wide>()));
  const Sparse<double> spoilt(2, 3, {0, 0, 1}, {0, 1, 2}, {-1, not_a_number, -2});
  CHECK(listed(argmax(spoilt, per_row)) == std::vector<Index>{1, 0});
  CHECK(listed(argmax(trimat(spoilt, lower), per_row)) == std::vector<Index>{1, 0});
  CHECK(std::isnan(max(spoilt).value()));
  CHECK(listed(max(Sparse<double>(2, 3), per_row)) == std::vector<double>{0, 0});
}

TEST_CASE_TEMPLATE("a formula that keeps zeros is a sparse factor", T, double, cfloat) {
  const Sparse<T> S = even_and_uneven<T>()[std::is_same_v<T, double> ? 1 : 0];
  const Vector<T> x = randn<T>(600, Seed{1});
  const Matrix<T> X = randn<T>(600, 9, Seed{2});
  CHECK_LIKE_DENSE(abs(A) * x);
  CHECK_LIKE_DENSE(x.t() * sin(A.h()));
  CHECK_LIKE_DENSE(twice_cubed(A) * X);
  CHECK_LIKE_DENSE(X.h() * (A % each_col(x) / each_row(2 + abs(x))));
  CHECK_LIKE_DENSE(trimat(A, lower) * x);
  CHECK_LIKE_DENSE(trimat(A, upper, unit_diag).h() * X);
  CHECK_LIKE_DENSE(symmat(A, lower) * x);
  CHECK_LIKE_DENSE(hermat(2 * A, upper).t() * X);
  CHECK_LIKE_DENSE(sum(abs(hermat(A, lower)), per_row));
  CHECK_LIKE_DENSE(where(abs(A) > 1.5, A, 0) * x);
  CHECK_LIKE_DENSE(pow(abs(A), 1.5) * x);
  CHECK_LIKE_DENSE((abs(A) + 2 * eye()) * X);
  CHECK_LIKE_DENSE(sum(diagmat(x) * A * diagmat(x), per_col));
}

TEST_CASE_TEMPLATE("a mask computes only the elements that it stores", T, float, cdouble) {
  const Sparse<T> S = even_and_uneven<T>()[std::is_same_v<T, float> ? 1 : 0];
  const Matrix<T> U = randn<T>(600, 12, Seed{1});
  const Matrix<T> V = randn<T>(600, 12, Seed{2});
  CHECK_LIKE_DENSE(sum(A % (U * V.h()), per_row));
  CHECK_LIKE_DENSE((A % (2 * U * V.t() - U.col(0) * V.col(1).t())) * V);
  CHECK_LIKE_DENSE(norm((A != 0) % (U * V.t()) - A));
  CHECK_LIKE_DENSE((A % exp(-sqdist(real(U), real(V)) / 20)).t() * U.col(2));
  const Vector<T> y;
  CHECK(explain(y, sum(S % (U * V.t()), per_row)).flops() < 10 * 12 * S.nonzeros());
}

TEST_CASE("a formula of several patterns visits their union") {
  for (const Sparse<double>& S : even_and_uneven<double>()) {
    const Vector<double> x = randn<double>(600, Seed{1});
    CHECK_LIKE_DENSE(norm(A - A.t()));
    CHECK_LIKE_DENSE(argmin(abs(A + A.t() + eye()), per_row));
    CHECK_LIKE_DENSE(abs(A - diagmat(A.diag())) * x);
    CHECK_LIKE_DENSE(min(max(A, tridiag(x.segment(1, 599), x, x.segment(0, 599))), per_col));
    CHECK_LIKE_DENSE(abs(A - A.t() + diagmat(x)) * hstack(x, 2 * x));
    CHECK_LIKE_DENSE(trace(A * A) + dot(A, A.t()));
  }
}

TEST_CASE("a zero that is not stored stays zero, whatever scales it") {
  const Sparse<double> S(3, 2, {0, 0, 2}, {0, 1, 1}, {1, 3, 2});
  CHECK(listed((S / each_col(sum(S, per_row))) * ones<double>(2)) == std::vector<double>{1, 0, 1});
  CHECK(sum(S % Matrix<double>{{1, 1}, {infinity, not_a_number}, {infinity, 1}}).value() == 6);
}

TEST_CASE("the sign of a number decides whether zeros stay, each time") {
  const Sparse<double> S(2, 2, {0}, {1}, {3});
  Vector<double> y;
  for (const double floor : {-1.0, 2.0, -2.0}) {
    CHECK(visits_zeros(run(y, max(S, floor) * ones<double>(2))) == (floor > 0));
    CHECK(y.at(1) == 2 * std::max(floor, 0.0));
  }
}

TEST_CASE("a formula that has to go dense says so") {
  const Sparse<float> small = differences(50);
  Matrix<float> D;
  const Plan plan = run(D, exp(small));
  check_words((std::ostringstream() << plan).str(), {"50×50", "dense", "zeros are visited"});
  const Sparse<float> S = differences(1 << 20);
  const Vector<float> x = ones<float>(1 << 20);
  CHECK_ERROR(eval(exp(S) * x), ShapeError, "1048576×1048576", "dense formula", "zeros");
  CHECK(sum(abs(S) * x).value() == (4 << 20) - 2);
  CHECK(max(abs(S - S.t())).value() == 0);
  CHECK(sum(S % (x * x.t())).value() == 2);
}

TEST_CASE_TEMPLATE("substitution in a sparse triangle", T, float, cdouble) {
  for (const Reference& pattern : {scattered<T>(500, 500, 97), uneven<T>(500, 500)}) {
    Reference a = pattern;
    a.diagonal().setConstant(2000);
    const Sparse<T> S = sparse_of<T>(a);
    const Vector<T> b = randn<T>(500, Seed{1});
    const Matrix<T> B = randn<T>(500, 3, Seed{2});
    CHECK_LIKE_DENSE(2000 * solve(trimat(A, lower), b));
    CHECK_LIKE_DENSE(2000 * solve(trimat(A, lower).h(), 2 * B));
    CHECK_LIKE_DENSE(B.t() * inv(trimat(A / 2000, upper, unit_diag)));
    CHECK_LIKE_DENSE(
        solve(trimat(A, upper) / 2000 + diagmat(abs(b)), b * std::complex<detail::Real<T>>{0, 1}));
    CHECK_LIKE_DENSE(logdet(trimat(A, lower)));
    Vector<T> x = b;
    x = solve(trimat(S, upper), x);
    const Reference residual = a.triangularView<Eigen::Upper>() * reference_of(x) - reference_of(b);
    CHECK(residual.norm() < 20 * epsilon<T> * reference_of(b).norm());
  }
}

TEST_CASE("a sparse triangle fails as a dense one does, and is never dense") {
  const Sparse<double> gap(3, 3, {0, 1, 2}, {0, 0, 2}, {1, 1, 1});
  Vector<double> x{7, 8, 9};
  CHECK_ERROR(x = solve(trimat(gap, lower), x), NumericalError, "singular");
  CHECK(listed(x) == std::vector<double>{7, 8, 9});
  const Sparse<double> spoilt(2, 2, {0, 0, 1}, {0, 1, 1}, {1, not_a_number, 2});
  CHECK(listed(solve(trimat(spoilt, lower), ones<double>(2))) == std::vector<double>{1, 0.5});
  CHECK_ERROR(eval(solve(trimat(spoilt, upper), ones<double>(2))), NumericalError, "non-finite");
  CHECK(listed(solve(trimat(Sparse<double>(3, 3), lower, unit_diag), x)) == listed(x));
  CHECK(all_of(
      isnan(solve(trimat(differences<double>(99), lower), not_a_number * ones<double>(99)))));

  const Sparse<double> T = differences<double>(400);
  const Sparse<double> S = kron(T, eye<double>(400)) + kron(eye<double>(400), T);
  const Vector<double> b = trimat(S, lower) * ones<double>(S.rows());
  Vector<double> y(S.rows());
  const Graph sweep = capture([&] { y = solve(trimat(S, lower), b); });
  for (int k = 0; k < 2; ++k) {
    sweep();
    CHECK(all_of(y == 1));
  }
}

#undef CHECK_LIKE_DENSE

}  // TEST_SUITE("sparse_formulas")
