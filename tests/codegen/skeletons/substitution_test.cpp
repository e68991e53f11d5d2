// Solves with tpmat and tbmat
#include "support/wrappers.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("substitution") {

namespace {

// Small enough off the diagonal that a unit triangle is well conditioned too.
template <class T>
Reference nearly_identity(Index n) {
  return (1.0L / 512) * random_reference<T>(n, n) + Reference(2 * Reference::Identity(n, n));
}

template <Expression E>
void check_solves(const E& A, const Reference& a) {
  using T = typename E::value_type;
  const TestVector<T> b(a.rows(), -2, Data::fractions);
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    Vector<T> x;
    const Plan plan = run(x, solve(A, b.view));
    CHECK(residual_ratio(a, x, b.value()) < pass_mark);
    CHECK(plan.temporary_bytes() < 4096);
    run(x, solve(A.h(), b.view));
    CHECK(residual_ratio(a.adjoint(), x, b.value()) < pass_mark);
  }
  for (const Index columns : {3, 20}) {
    const TestMatrix<T> c(a.rows(), columns, col_major, Fit::padded, Data::fractions);
    CHECK(residual_ratio(a.conjugate(), solve(conj(A), c.view), c.value()) < pass_mark);
    CHECK(residual_ratio(a.transpose(), (c.view.t() * inv(A)).t(), c.value()) < pass_mark);
  }
}

}  // namespace

TEST_CASE_TEMPLATE("packed and banded triangles are solved as they are stored", T, float, cdouble) {
  for (const auto& [n, k] : {std::pair<Index, Index>{1, 0}, {40, 0}, {97, 2}, {230, 70}}) {
    for (const Triangle triangle : triangles) {
      INFO(n, " ", k, " ", static_cast<int>(triangle));
      const Reference a = nearly_identity<T>(n);
      const Diag diag = (triangle == upper) == (n % 2 == 0) ? unit_diag : Diag::stored;
      const Kind kind = diag == unit_diag ? Kind::unit : Kind::triangular;
      const Half full(a, kind, triangle);
      check_solves(tpmat(vector_of<T>(full.packed), triangle, diag), full.whole);
      const Half band(a, kind, triangle, k);
      check_solves(tbmat(matrix_of<T>(band.band, k == 2 ? row_major : col_major), triangle, diag),
                   band.whole);
    }
  }
}

TEST_CASE("a long band is solved in linear time and memory, the same each time") {
  constexpr Index n = 100'000;
  Matrix<double> Ab = ones<double>(2, n);
  Ab.row(1) *= -1;
  const auto differences = tbmat(Ab, lower);
  for (int round = 0; round < 2; ++round) {
    CHECK(all_of(solve(differences, ones<double>(n)) == linspace<double>(1, n, n)).value());
  }
  CHECK(solve(differences, ones<cdouble>(n)).at(n - 1) == cdouble(n));
  const Vector<double> halves = 0.5 * linspace<double>(1, n, n);
  CHECK(all_of(solve(2 * differences, ones<double>(n)) == halves).value());
  CHECK(all_of(solve(trimat(sbmat(Ab, lower), upper) + differences.t(), ones<double>(n)) ==
               halves.reversed())
            .value());
  CHECK(det(differences).value() == 1);
}

TEST_CASE("a zero pivot or a non-finite element is named, and nothing is written") {
  Vector<float> x{7, 7, 7};
  CHECK_ERROR(x = solve(tpmat(Vector<float>{1, 2, 0, 4, 5, 6}, upper), x), NumericalError,
              "singular");
  const Matrix<float> Ab{{1, 2, 3}, {1, infinity, 1}};
  CHECK_ERROR(x = solve(tbmat(Ab, lower, unit_diag), x), NumericalError, "finite");
  CHECK(listed(x) == std::vector<float>{7, 7, 7});
  CHECK(listed(solve(tbmat(Ab, upper, unit_diag), x)) == std::vector<float>{35, -14, 7});
}

TEST_CASE("other structured matrices are factorised as dense ones") {
  const Vector<double> b{3, 4};
  CHECK(error_ratio(solve(spmat(Vector<double>{2, 1, 3}, upper), b), Reference::Ones(2, 1)) <
        pass_mark);
  CHECK(error_ratio(solve(spd(sbmat(Matrix<double>{{2, 3}, {1, 0}}, lower)), b),
                    Reference::Ones(2, 1)) < pass_mark);
}

}  // TEST_SUITE("substitution")
