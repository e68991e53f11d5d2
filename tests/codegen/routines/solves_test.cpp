// solve, inv and det, by each method and from each side.
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("solves") {

namespace {

using Floats = std::vector<float>;

// Every flip of the inverse, on either side, into a padded destination of each layout.
template <class T>
void check_every_use(const auto& matrix, const Reference& a, Routine factorisation) {
  const Index n = a.rows();
  const Reference inverse = inverse_of(a);
  for (const Index width : {1, 5}) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> b(n, width, layout, Fit::padded, Data::fractions);
      const TestMatrix<T> tall(n, width, layout);
      const TestMatrix<T> wide(width, n, layout);
      const auto check = [&](const TestMatrix<T>& x, const auto& e, const Reference& expected) {
        const Plan plan = run(x.view, e);
        CHECK(error_ratio(x.view, expected) < pass_mark);
        CHECK(x.holds(reference_of(x.view)));
        const bool substitutes = factorisation == Routine::solve;
        CHECK(count_of(factorisation, plan) == 1);
        CHECK(count_of(Routine::lu, plan) + count_of(Routine::chol, plan) == (substitutes ? 0 : 1));
        CHECK(count_of(Routine::gemm, plan) + count_of(Routine::gemv, plan) == 0);
      };
      check(tall, inv(matrix) * b.view, inverse * b.value());
      check(tall, inv(matrix).h() * b.view, inverse.adjoint() * b.value());
      check(wide, b.view.t() * inv(matrix), b.value().transpose() * inverse);
      check(wide, b.view.t() * inv(matrix).h(), b.value().transpose() * inverse.adjoint());
    }
  }
}

}  // namespace

TEST_CASE_TEMPLATE("an inverse in a product is a solve, by structure", T, ALL_ELEMENT_TYPES) {
  for (const auto& [n, layout] : {std::pair{2, col_major}, {70, col_major}, {53, row_major}}) {
    const Reference a = general<T>(n, n);
    const Reference s = definite<T>(n);
    check_every_use<T>(matrix_of<T>(a, layout), a, Routine::lu);
    check_every_use<T>(spd(matrix_of<T>(s, layout)), s, Routine::chol);
    for (const Triangle triangle : {upper, lower}) {
      const Diag diag = n == 53 ? unit_diag : Diag::stored;
      const Reference t = triangle_of(s / 64.0L, triangle, diag);
      const Reference junk = Wide(not_a_number) * Reference::Ones(n, n);
      const Reference stored = triangle_of(s / 64.0L, triangle);
      const Reference used = triangle_of(Reference::Ones(n, n), triangle);
      const auto is_used = used.array() != Wide(0);
      check_every_use<T>(trimat(matrix_of<T>(is_used.select(stored, junk), layout), triangle, diag),
                         t, Routine::solve);
    }
  }
}

TEST_CASE_TEMPLATE("solve has a small residual, and is least squares if tall", T,
                   ALL_ELEMENT_TYPES) {
  for (const auto& [m, n] : {std::pair<Index, Index>{1, 1}, {130, 130}, {9, 1}, {150, 61}}) {
    const Reference a = general<T>(m, n);
    const Reference b = fractions<T>(m, 3);
    const Matrix<T> A = matrix_of<T>(a, row_major);
    const Matrix<T> B = matrix_of<T>(b);
    Matrix<T> X;
    CHECK(count_of(m == n ? Routine::lu : Routine::qr, run(X, solve(A, B))) == 1);
    CHECK(error_ratio(X, inverse_of(a) * b) < pass_mark);
    CHECK(error_ratio(solve(A, B).row(0), (inverse_of(a) * b).row(0)) < 10 * pass_mark);
    CHECK(error_ratio(solve(A, B).h(), (inverse_of(a) * b).adjoint()) < pass_mark);
    if (m == n) {
      CHECK(residual_ratio(a, solve(A, B.col(1)), b.col(1)) < pass_mark);
    }
  }
}

TEST_CASE("a real matrix solves a complex right side") {
  const Reference a = general<double>(12, 12);
  const Reference tall = general<double>(12, 7);
  const Reference s = definite<double>(12);
  const Reference b = fractions<cdouble>(12, 2);
  const Matrix<cdouble> B = matrix_of<cdouble>(b);
  CHECK(residual_ratio(a, solve(matrix_of<double>(a), B), b) < pass_mark);
  CHECK(residual_ratio(s, solve(spd(matrix_of<double>(s)), B), b) < pass_mark);
  CHECK(error_ratio(solve(matrix_of<double>(tall), B), inverse_of(tall) * b) < pass_mark);
}

TEST_CASE("a diagonal inverse is a division in its neighbours' pass") {
  const Vector<float> d{2, -4};
  const Matrix<float> A{{2, 6}, {8, 4}};
  Matrix<float> C;
  const Plan plan = run(C, inv(diagmat(d)) * A + A * inv(diagmat(d)));
  CHECK(listed(C) == Floats{2, 1.5, 2, -2});
  CHECK(routines_of(plan) == Routines{Routine::check, Routine::check, Routine::fused});
  CHECK(listed(inv(diagmat(d))) == Floats{0.5, 0, 0, -0.25});
  CHECK(listed(solve(diagmat(d), d)) == Floats{1, 1});
  CHECK(listed(inv(eye<float>(2)) * A) == listed(A));
}

TEST_CASE_TEMPLATE("an inverse is formed only where it is the result", T, float, cdouble) {
  constexpr Index n = 40;
  const Reference a = general<T>(n, n);
  const Reference inverse = inverse_of(a);
  const Matrix<T> A = matrix_of<T>(a);
  CHECK(error_ratio(inv(A), inverse) < pass_mark);
  CHECK(error_ratio(inv(inv(A)), a) < pass_mark);
  CHECK(error_ratio(inv(A) * inv(A.h()), inverse * inverse.adjoint()) < pass_mark);
  CHECK(error_ratio(inv(A).t() % A, inverse.transpose().cwiseProduct(a)) < pass_mark);
  CHECK(error_ratio(inv(A).block(1, 0, 30, 20), inverse.block(1, 0, 30, 20)) < pass_mark);

  Vector<T> x;
  const Index factorising = explain(x, solve(A, A.col(0))).flops();
  CHECK(run(x, inv(A).col(3)).flops() < factorising + factorising / 10);
  CHECK(error_ratio(x, inverse.col(3)) < pass_mark);
}

TEST_CASE_TEMPLATE("one factorisation serves every use", T, double, cfloat) {
  const Reference a = general<T>(30, 30);
  const Reference b = fractions<T>(30, 1);
  const Reference inverse = inverse_of(a);
  const Matrix<T> A = matrix_of<T>(a);
  const Vector<T> v = matrix_of<T>(b).col(0);
  Vector<T> x(30);
  Vector<T> y(30);
  Scalar<T> d;
  const Plan plan = run(x, inv(A) * v + inv(A.h()) * (2 * v) - inv(conj(A)) * inv(A).t() * v);
  CHECK(error_ratio(
            x, (inverse + 2.0L * inverse.adjoint() - inverse.conjugate() * inverse.transpose()) *
                   b) < pass_mark);
  CHECK(count_of(Routine::lu, plan) == 1);
  CHECK(has_rewrite(Rewrite::Kind::solve, plan));
  CHECK(has_rewrite(Rewrite::Kind::sharing, plan));

  const auto statements = [&](const auto& act) {
    return act(assign(x, solve(A, v)), assign(y, solve(A.t(), x)), assign(d, det(A.h() / 16)));
  };
  CHECK(count_of(Routine::lu, statements([](const auto&... s) { return explain(s...); })) == 2);
  statements([](const auto&... s) { fuse(s...); });
  CHECK(error_ratio(y, inverse.transpose() * inverse * b) < pass_mark);
  CHECK(error_ratio(d, Reference::Constant(1, 1, determinant_of(a.adjoint() / 16.0L))) < pass_mark);
}

TEST_CASE("arithmetic keeps a diagonal or triangular structure") {
  constexpr Index n = 300;
  const Reference l = triangle_of(definite<cdouble>(n), lower);
  const Reference w = l.diagonal().asDiagonal();
  const Reference b = fractions<cdouble>(n, 1);
  const Reference identity = Reference::Identity(n, n);
  const auto L = trimat(matrix_of<cdouble>(l), lower);
  const auto W = diagmat(L.diag());
  const Vector<cdouble> x = matrix_of<cdouble>(b).col(0);
  const auto check = [&](const auto& inverse, const Reference& a, Index most_flops) {
    Vector<cdouble> y;
    CHECK(run(y, inverse * x).flops() < most_flops);
    CHECK(residual_ratio(a, y, b) < pass_mark);
  };
  check(inv(2 * W + eye()).h(), (2.0L * w + identity).adjoint(), 100 * n);
  check(inv(inv(W) * W * W / 2), w / 2.0L, 100 * n);
  check(inv(eye() - L.t() / 2), identity - l.transpose() / 2.0L, 20 * n * n);
  check(inv(L * W * L.t()).h(), (l * w.diagonal().asDiagonal() * l.transpose()).adjoint(),
        20 * n * n);
  CHECK(count_of(Routine::lu, explain(x, inv(L + L.t()) * x)) == 1);
}

TEST_CASE("a sum of inverses is a sum of solves") {
  constexpr Index n = 200;
  const Reference a = definite<double>(n);
  const Reference b = fractions<double>(n, 1);
  const Matrix<double> A = matrix_of<double>(a);
  Vector<double> y;
  const Plan plan = run(y, (eye() - inv(A)) * matrix_of<double>(b).col(0));
  CHECK(plan.flops() < n * n * n);
  CHECK(error_ratio(y, b - inverse_of(a) * b) < pass_mark);
}

TEST_CASE("the diagonal of a solve may be a row") {
  const Matrix<float> A{{2, 0}, {0, 4}};
  const Matrix<float> B{{2, 1}, {1, 12}};
  CHECK(listed((inv(A) * B).diag().t()) == Floats{1, 3});
  CHECK(dot((inv(A) * B).diag(), Vector<float>{1, 10}).value() == 31);
}

TEST_CASE("a matrix that a statement has changed is factorised again") {
  Matrix<float> A{{2, 0}, {0, 4}};
  Vector<float> x{8, 8};
  fuse(assign(x, solve(A, x)), assign(A, 2 * A), assign(x, solve(A, x)));
  CHECK(listed(x) == Floats{1, 0.25});
}

TEST_CASE("a solve may overwrite its own operands") {
  const Reference a = general<double>(20, 20);
  const Reference s = definite<double>(20);
  const Reference b = fractions<double>(20, 20);
  Matrix<double> A = matrix_of<double>(a);
  Matrix<double> B = matrix_of<double>(b);
  Matrix<double> S = matrix_of<double>(s);
  run(B, solve(A, B.t()));
  CHECK(residual_ratio(a, B, b.transpose()) < pass_mark);
  B = matrix_of<double>(b);
  run(A, solve(A, B));
  CHECK(residual_ratio(a, A, b) < pass_mark);
  run(S, solve(trimat(S, lower), B));
  CHECK(residual_ratio(triangle_of(s, lower), S, b) < pass_mark);
  A = matrix_of<double>(a);
  run(B, 3 * B - 2 * solve(A, B));
  CHECK(error_ratio(B, 3.0L * b - 2.0L * inverse_of(a) * b) < pass_mark);
  run(A, inv(A));
  CHECK(error_ratio(A, inverse_of(a)) < pass_mark);
}

TEST_CASE_TEMPLATE("det and logdet", T, ALL_ELEMENT_TYPES) {
  const auto check = [](const auto& matrix, const Reference& a) {
    const Wide expected = determinant_of(a);
    CHECK(error_ratio(det(matrix), Reference::Constant(1, 1, expected)) < pass_mark);
    CHECK(error_ratio(logdet(matrix), Reference::Constant(1, 1, std::log(std::abs(expected)))) <
          pass_mark);
  };
  for (const Index n : {1, 2, 7, 10}) {
    const Reference a = general<T>(n, n);
    const Reference s = definite<T>(n);
    check(matrix_of<T>(a), a);
    check(spd(matrix_of<T>(s)), s);
    check(trimat(matrix_of<T>(s), upper), triangle_of(s, upper));
  }
}

TEST_CASE("a determinant's edges") {
  const Matrix<float> singular{{1, 2}, {2, 4}};
  CHECK(det(singular).value() == 0);
  CHECK(det(singular.t() * singular).value() == 0);
  CHECK(logdet(singular).value() == -infinity);
  CHECK(det(Matrix<float>()).value() == 1);
  CHECK(det(trimat(singular, lower, unit_diag)).value() == 1);
  CHECK(det(diagmat(Vector<float>{0x1p100, 0x1p100, -0x1p-120, 0x1p-79})).value() == -2);
  CHECK(det(Matrix<float>(100 * eye<float>(50))).value() == infinity);
  CHECK(logdet(Matrix<float>(100 * eye<float>(50))).value() == doctest::Approx(230.2585));
}

TEST_CASE_TEMPLATE("a matrix may be near overflow or underflow", T, float, cfloat) {
  for (const long double scale : {0x1p-100L, 0x1p100L}) {
    for (const Reference& a : {general<T>(20, 20), general<T>(25, 20)}) {
      const Reference b = fractions<T>(a.rows(), 2);
      CHECK(error_ratio(solve(matrix_of<T>(scale * a), matrix_of<T>(scale * b)),
                        inverse_of(a) * b) < pass_mark);
    }
  }
}

TEST_CASE("shapes are checked, and may be empty") {
  const Matrix<float> A(3, 2);
  CHECK_ERROR(inv(A), ShapeError, "[inv]", "3×2", "square");
  CHECK_ERROR(det(A), ShapeError, "[det]", "3×2");
  CHECK_ERROR(spd(A), ShapeError, "[spd]", "3×2");
  CHECK_ERROR(solve(A.t(), A.row(0).t()), ShapeError, "[solve]", "2×3", "wide");
  CHECK_ERROR(solve(A, A.t()), ShapeError, "[solve]", "3×2", "2×3");
  CHECK(eval(solve(Matrix<float>(0, 0), Matrix<float>(0, 4))).cols() == 4);
  CHECK(eval(solve(Matrix<float>(3, 0), A)).size() == 0);
  CHECK(eval(solve(eye<float>(3) + 0 * A * A.t(), Matrix<float>(3, 0))).rows() == 3);
  Vector<float> x;
  const auto huge = ones<float>(50000, 50000);
  CHECK_ERROR(explain(x, solve(huge, ones<float>(50000))), ShapeError, "[lu]", "2^31");
}

}  // TEST_SUITE("solves")
