// Solves, determinants and factorisations of bands, which stay in band storage.
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("band_solves") {

namespace {

// Its storage has NaN wherever the matrix has no element.
template <class T>
auto band_from(const Reference& a, Index below, Index above, Layout layout = col_major) {
  Reference storage = Reference::Constant(below + 2 + above, a.cols(), Wide(not_a_number));
  for (Index j = 0; j < a.cols(); ++j) {
    for (Index i = std::max<Index>(j - above, 0); i < std::min(j + below + 1, a.rows()); ++i) {
      storage(above + i - j, j) = a(i, j);
    }
  }
  return gbmat(matrix_of<T>(storage, layout), a.rows(), below, above);
}

// Its diagonal is zero in every third row, so it needs swaps. A strong diagonal on each side pairs
// the rows off, which keeps it far from singular.
template <class T>
Reference needing_swaps(Index n, Index below, Index above) {
  Reference a = reference_of(band_from<T>(fractions<T>(n, n), below, above));
  for (Index k = 0; k < n; ++k) {
    a(k, k ^ 1) = k % 2 == 0 ? 8 : -8;
    a(k, k) *= k % 3 == 0 ? 0 : 1;
  }
  return a;
}

template <class D, class E>
bool calls(std::string_view routine, const D& destination, const E& e) {
  return std::ranges::any_of(explain(destination, e, Target::cpu).steps(),
                             [&](const Step& step) { return step.provider.ends_with(routine); });
}

// The second differences of a chain whose links have these weights. With free ends it is singular.
template <class T>
auto chain(const Vector<T>& weights, T held_end) {
  const Vector<T> main =
      pad(weights, 0, 1) + pad(weights, 1, 0) + held_end * (arange<Index>(weights.size() + 1) == 0);
  return tridiag(-weights, main, -weights);
}

}  // namespace

TEST_CASE("tridiag") {
  const Vector<double> below{1, 2};
  const Vector<double> main{3, 4, 5};
  const RowVector<double> above{6, 7};
  CHECK(listed(tridiag(below, main, above)) == std::vector<double>{3, 6, 0, 1, 4, 7, 0, 2, 5});
  CHECK(listed(tridiag(below, main, 2 * above).t() * main) == std::vector<double>{13, 62, 81});
  CHECK(listed(tridiag(Vector<float>(0), Vector<float>{9}, Vector<float>(0))) ==
        std::vector<float>{9});
  CHECK(eval(tridiag(Vector<float>(0), Vector<float>(0), Vector<float>(0))).size() == 0);
  CHECK_ERROR(tridiag(main, main, above), ShapeError, "[tridiag]", "need 2 each, not 3 and 2");
}

TEST_CASE_TEMPLATE("LU with swaps, under every flip", T, ALL_ELEMENT_TYPES) {
  for (const auto [n, below, above] : {std::array<Index, 3>{40, 1, 1}, {40, 3, 1}, {60, 1, 4}}) {
    const Reference a = needing_swaps<T>(n, below, above);
    const Reference b = fractions<T>(n, 3);
    const Matrix<T> B = matrix_of<T>(b, row_major);
    for (const Layout layout : layouts) {
      const auto A = band_from<T>(a, below, above, layout);
      CHECK(calls(below + above == 2 ? "gttrf" : "gbtrf", B, solve(A, B)));
      CHECK(residual_ratio(a, solve(A, B), b) < pass_mark);
      CHECK(residual_ratio(a.adjoint(), solve(A.h(), B.col(0)), b.col(0)) < pass_mark);
      CHECK(residual_ratio(a.conjugate(), solve(conj(A), B), b) < pass_mark);
      CHECK(residual_ratio(a.transpose(), eval(B.t() * inv(A)).t(), b) < pass_mark);
      const Reference inverse = inverse_of(a);
      Matrix<T> X;
      CHECK(count_of(Routine::lu, run(X, solve(A, B) + solve(conj(A), B) + solve(A.h(), B))) == 1);
      CHECK(error_ratio(X, (inverse + inverse.conjugate() + inverse.adjoint()) * b) < pass_mark);
      CHECK(error_ratio(inv(A), inverse) < pass_mark);
      CHECK(error_ratio(det(A / 8), Reference::Constant(1, 1, determinant_of(0.125L * a))) <
            pass_mark * n);
    }
  }
}

TEST_CASE_TEMPLATE("Cholesky reads the lower half", T, ALL_ELEMENT_TYPES) {
  constexpr Index n = 50;
  for (const Index width : {0, 1, 3}) {
    const Reference half = reference_of(band_from<T>(fractions<T>(n, n), width, 0));
    const Reference a = half + half.adjoint() + 12.0L * Reference::Identity(n, n);
    const Reference b = fractions<T>(n, 2);
    const Matrix<T> B = matrix_of<T>(b);
    const auto A = spd(band_from<T>(triangle_of(a, lower), width, width));
    CHECK(calls("pbtrf", B, solve(A, B)));
    CHECK(residual_ratio(a, solve(A, B), b) < pass_mark);
    CHECK(residual_ratio(a.transpose(), eval(B.t() * inv(A)).t(), b) < pass_mark);
    CHECK(error_ratio(B.h() * inv(A) * B, b.adjoint() * inverse_of(a) * b) < pass_mark);
    CHECK(std::abs(logdet(A).value() - std::log(std::abs(determinant_of(a)))) < 1e-3);
  }
  Matrix<T> diagonals = randu<T>(3, n, Seed{1});
  diagonals.row(0) = coefficient<T>(6, not_a_number);
  const Vector<T> b = ones<T>(n);
  const auto H = hbmat(diagonals, lower);
  CHECK(residual_ratio(reference_of(H), solve(spd(H), b), reference_of(b)) < pass_mark);
}

TEST_CASE("sums of bands, mirrored bands, and other types on the right") {
  constexpr Index n = 64;
  const Matrix<double> diagonals = randu<double>(3, n, Seed{1});
  const Matrix<cdouble> B = randn<cdouble>(n, 2, Seed{2});
  const Vector<double> d = randu<double>(n - 1, Seed{3});
  const auto check = [&](const auto& A, const char* routine) {
    CHECK(calls(routine, B, solve(A, B)));
    CHECK(residual_ratio(reference_of(A), solve(A, B), reference_of(B)) < pass_mark);
  };
  check(sbmat(diagonals, upper) + 5 * eye(), "gbtrs");
  check(spd(hbmat(diagonals, lower) + 5 * eye()), "pbtrf");
  check(tbmat(diagonals, upper, unit_diag) - tridiag(d, 9 * ones<double>(n), d).t(), "gbtrs");
  check(eye() + tridiag(d, 2 * ones<double>(n), -d), "gttrs");
  check(gbmat(diagonals + 2 * each_col(arange<double>(3) == 0), n, 2, 0), "gbtrs");
}

TEST_CASE("uneven rows are scaled, and cost no accuracy") {
  constexpr Index n = 40;
  const Reference a = needing_swaps<float>(n, 2, 2);
  const Reference x = fractions<float>(n, 1);
  const Vector<float> scales = exp2(cast<float>(randi(-40, 40, n, Seed{1})));
  const Reference scaled = reference_of(scales).lazy().col(0).asDiagonal() * a.lazy();
  const auto A = band_from<float>(scaled, 2, 2);
  CHECK(error_ratio(solve(A, matrix_of<float>(scaled * x)), x) < pass_mark);
  CHECK(std::abs(logdet(A).value() - std::log(std::abs(determinant_of(scaled)))) < 1e-3);
}

TEST_CASE_TEMPLATE("singular to working precision, and merely hard", T, float, double) {
  for (const Index n : {24, 100, 1000}) {
    const Vector<T> b = ones<T>(n);
    for (const unsigned seed : {1, 2, 3, 4}) {
      const Vector<T> weights = randi(1, 100, n - 1, Seed{seed});
      const auto free = chain<T>(weights, 0);
      CHECK_ERROR(eval(solve(free, b)), NumericalError, "singular");
      CHECK_ERROR(eval(solve(spd(free), b)), NumericalError, "singular");
      // Swapping neighbouring rows widens the band, and LU has to swap them back.
      const Matrix<T> swapped =
          eval(free).rows(arange<Index>(n) + 1 - 2 * mod(arange<Index>(n), 2));
      CHECK_ERROR(eval(solve(band_from<T>(reference_of(swapped), 2, 2), b)), NumericalError,
                  "singular");
      const auto held = chain<T>(weights, 50);
      CHECK(residual_ratio(reference_of(held), solve(held, b), reference_of(b)) < pass_mark);
      CHECK(residual_ratio(reference_of(held), solve(spd(held), b), reference_of(b)) < pass_mark);
    }
  }
}

TEST_CASE("failures leave the destination as it was") {
  Vector<float> main = 4 * ones<float>(30);
  const auto A = tridiag(ones<float>(29), main, ones<float>(29));
  Vector<float> x = ones<float>(30);
  main.set(7, -4);
  CHECK_ERROR(x = solve(spd(A), x), NumericalError, "not positive definite", "8×8");
  main.set(7, not_a_number);
  CHECK_ERROR(x = solve(A, x), NumericalError, "non-finite", "in 1 of");
  CHECK(all_of(x == 1).value());
  const Scope scope{Checks::deferred};
  x = solve(A, x);
  CHECK_ERROR(synchronize(), NumericalError, "non-finite");
  CHECK(all_of(isnan(x)).value());
}

TEST_CASE("in a long band of floats, errors gather though no pivot is small") {
  // A GPU takes long over so wide a band.
  for (Index side = 200; side <= (default_device().is_gpu() ? 200 : 300); side += 100) {
    const Index n = side * side;
    const Vector<float> east = mod(arange<Index>(n), side) != side - 1;
    const Vector<float> south = arange<Index>(n) < n - side;
    Matrix<float> grid(side + 1, n);
    grid.row(0) = (east + shift(east, 1) + south + shift(south, side)).t();
    grid.row(1) = -east.t();
    grid.row(side) = -south.t();
    CHECK_ERROR(eval(solve(spd(sbmat(grid, lower)), east)), NumericalError, "singular");
    const auto held = sbmat(grid, lower) + diagmat(1 - south);
    const double bound = default_device().is_gpu() ? 0.1 : 0.05;  // a GPU sums in another order
    CHECK(max(abs(solve(spd(held), 1 - south) - 1)).value() < bound);
  }
  constexpr Index n = 100000;
  for (const unsigned seed : {1, 2, 3, 4}) {
    const Vector<float> up = randi(1, 100, n - 1, Seed{seed});
    const Vector<float> down = randi(1, 100, n - 1, Seed{seed + 100});
    const auto rates = tridiag(-down, pad(up, 0, 1) + pad(down, 1, 0), -up);
    CHECK_ERROR(eval(solve(rates, ones<float>(n))), NumericalError, "singular");
  }
  const auto beam = tridiag(-ones<float>(n - 1), 2 * ones<float>(n), -ones<float>(n - 1));
  CHECK_ERROR(eval(solve(beam, ones<float>(n))), NumericalError, "singular");
  CHECK(solve(cast<double>(beam), ones<double>(n)).at(n / 2) ==
        doctest::Approx(n / 8.0 * n).epsilon(1e-4));
}

TEST_CASE_TEMPLATE("long bands that are sound pass the trial solve", T, ALL_ELEMENT_TYPES) {
  constexpr Index n = 5000;
  const Vector<T> x = randn<T>(n, Seed{1});
  const Matrix<T> diagonals = randn<T>(5, n, Seed{2});
  const auto check = [&](const auto& A) {
    const Vector<T> b = A * x;
    CHECK(norm(A * solve(A, b) - b).value() < 100 * epsilon<T> * norm(b).value());
  };
  check(gbmat(diagonals, n, 2, 2));
  check(tridiag(x.segment(1, n - 1), diagonals.row(0), diagonals.row(1).segment(0, n - 1)));
  check(spd(hbmat(diagonals, lower) + 12 * eye()));
}

TEST_CASE("a million unknowns") {
  constexpr Index n = 1 << 20;
  const Vector<double> weights = randi(1, 100, n - 1, Seed{1});
  const Vector<double> expected = randi(-9, 9, n, Seed{2});
  const auto A = chain<double>(weights, 0) + eye();
  CHECK(max(abs(solve(A, A * expected) - expected)).value() < 1e-11);
  CHECK(max(abs(solve(spd(A), A * expected) - expected)).value() < 1e-11);
  CHECK_ERROR(eval(solve(chain<double>(weights, 0), expected)), NumericalError, "singular");
  CHECK(explain(expected, solve(A, expected), Target::cuda).temporary_bytes() < 100 * n);
}

TEST_CASE_TEMPLATE("partitions of every length and width", T, ALL_ELEMENT_TYPES) {
  for (const auto [n, below, above, sides] : {std::array<Index, 4>{65, 1, 1, 1},
                                              {40001, 1, 1, 3},
                                              {3001, 2, 0, 2},
                                              {4000, 8, 8, 20},
                                              {9000, 21, 40, 2}}) {
    CAPTURE(n);
    Matrix<T> diagonals = randn<T>(below + 1 + above, n, Seed{1});
    const auto k = arange<Index>(n).t();
    diagonals.row(above) = (below * above == 0 ? 9 : 0) + 1 * (mod(k, 3) == 1);
    // A random band that leans to one side is singular, unless strong elements pair its rows off.
    if (below * above != 0 && below != above) {
      diagonals.row(above + 1) += (9 + below) * (1 - mod(k, 2));
      diagonals.row(above - 1) += (9 + below) * mod(k, 2);
    }
    const Matrix<T> X = randn<T>(n, sides, Seed{2});
    const auto check = [&](const auto& A, const auto& solved) {
      const Matrix<T> B = A * X;
      const Matrix<T> Y = solved(B);
      const auto typical_gain = norm(B) / norm(X);
      CHECK((norm(A * Y - B) / (typical_gain * norm(Y))).value() < pass_mark * epsilon<T>);
    };
    const auto A = gbmat(diagonals, n, below, above);
    check(A, [&](const Matrix<T>& B) { return solve(A, B); });
    check(A.h(), [&](const Matrix<T>& B) { return solve(A.h(), B); });
    const auto S = hbmat(diagonals / 2, upper) + 10 * (below + above + 1) * eye();
    check(S, [&](const Matrix<T>& B) { return solve(spd(S), B); });
  }
}

TEST_CASE("the vectors of a tridiagonal matrix are read where they lie") {
  constexpr Index n = 7001;
  const Matrix<cfloat> parts = randu<cfloat>(3, n, Seed{1}) + 3 * each_col(arange<Index>(3) == 1);
  const Vector<cfloat> above = parts.row(2).segment(0, n - 1).t();
  const auto A = tridiag(parts.row(0).segment(1, n - 1).t(), parts.row(1).t(), above);
  const Vector<cfloat> expected = randn<cfloat>(n, Seed{2});
  Vector<cfloat> x;
  CHECK(routines_of(run(x, solve(A, eval(A * expected)))) == Routines{Routine::lu});
  CHECK(max(abs(x - expected)).value() < 1e-5);
  CHECK(max(abs(inv(A).h() * eval(A.h() * expected) - expected)).value() < 1e-5);
  CHECK(max(abs(solve(A.t(), eval(A.t() * expected)) - expected)).value() < 1e-5);
}

// On a GPU a dominant matrix has a way of its own, which one weak row anywhere has to end.
TEST_CASE_TEMPLATE("a dominant diagonal, and one that is nearly so", T, ALL_ELEMENT_TYPES) {
  for (const Index n : {70, 2048, 300'001}) {
    CAPTURE(n);
    const Vector<T> beside = randn<T>(n - 1, Seed{1});
    const Vector<T> sums = pad(abs(beside), 0, 1) + pad(abs(beside), 1, 0);
    const Matrix<T> X = randn<T>(n, 3, Seed{2});
    const auto check = [&](const auto& A, const auto& as_solved) {
      const Matrix<T> B = A * X;
      const Matrix<T> Y = solve(as_solved, B);
      CHECK((max(abs(A * Y - B)) / (max(abs(sums)) * max(abs(Y)))).value() <
            pass_mark * epsilon<T>);
    };
    for (const double dominance : {2.0, 1.001}) {
      Vector<T> main = dominance * sums;
      const auto A = tridiag(beside, main, conj(beside));
      check(A, A);
      check(A, spd(A));
      check(A.t(), A.t());
      CHECK_ERROR(eval(solve(spd(-A), X)), NumericalError, "not positive definite");
      main.set(n / 2 + 5, 0);
      check(A, A);
      main.set(n / 2 + 5, not_a_number);
      CHECK_ERROR(eval(solve(A, X)), NumericalError, "non-finite");
    }
  }
}

TEST_CASE("the tails of a dominant solve keep their digits") {
  constexpr Index n = 5000;
  const Vector<double> beside = -ones<double>(n - 1);
  const Vector<double> x =
      solve(tridiag(beside, 2.01 * ones<double>(n), beside), 1.0 * (arange<Index>(n) == 0));
  const double decay = 1.005 - std::sqrt(1.005 * 1.005 - 1);
  CHECK(x.at(4000) / std::pow(decay, 4001) == doctest::Approx(1).epsilon(1e-9));
}

TEST_CASE_TEMPLATE("bidiagonal substitution, also where it grows", T, float, cdouble) {
  for (const Index n : {100, 70001}) {
    Matrix<T> diagonals = -ones<T>(2, n);
    const Vector<T> b = randi(-3, 4, n, Seed{1});
    CHECK(listed(solve(tbmat(diagonals, lower, unit_diag), b)) == listed(cumsum(b)));
    diagonals.row(0) = 1;
    CHECK(listed(solve(tbmat(diagonals, lower).t(), b)) == listed(sum(b) - cumsum(b) + b));
    // Any error would double with each row.
    diagonals.row(1) = -2;
    const auto A = tbmat(diagonals, lower);
    CHECK(listed(solve(A, A * b)) == listed(b));
    diagonals.set(0, 77, 0);
    CHECK_ERROR(eval(solve(A, b)), NumericalError, "singular", "77");
  }
}

TEST_CASE_TEMPLATE("kept factorisations", T, float, cdouble) {
  constexpr Index n = 120;
  const Reference a = needing_swaps<T>(n, 2, 3);
  const Reference b = fractions<T>(n, 2);
  const Matrix<T> B = matrix_of<T>(b);
  const auto nearly_one = doctest::Approx(1).epsilon(0.3);  // rcond is an estimate
  const BandLu<T> factors = lu(band_from<T>(a, 2, 3));
  CHECK(residual_ratio(a, factors.solve(B), b) < pass_mark);
  CHECK(rebuilding_ratio<T>(reference_of(factors.L()) * reference_of(factors.U()),
                            reference_of(factors.P()) * a) < pass_mark);
  CHECK(factors.rcond().value() * one_norm(a) * one_norm(inverse_of(a)) == nearly_one);
  CHECK(residual_ratio(a, Lu<T>(factors).solve(B), b) < pass_mark);

  const Reference s = a + a.adjoint() + 40.0L * Reference::Identity(n, n);
  const BandCholesky<T> factor = chol(band_from<T>(s, 3, 3));
  CHECK(residual_ratio(s, factor.solve(B), b) < pass_mark);
  CHECK(rebuilding_ratio<T>(reference_of(factor.L()) * reference_of(factor.U()), s) < pass_mark);
  CHECK(factor.rcond().value() * one_norm(s) * one_norm(inverse_of(s)) == nearly_one);
  CHECK_ERROR(chol(band_from<T>(-s, 3, 3)), NumericalError, "not positive definite");
}

TEST_CASE("a kept band that is wide is not factorised again") {
  constexpr Index n = 900;
  const Matrix<double> diagonals = randu<double>(31, n, Seed{1});
  const auto A = sbmat(diagonals, lower) + 70 * eye();
  const Vector<double> expected = randn<double>(n, Seed{2});
  const Vector<double> b = A * expected;
  const auto check = [&](const auto& factors) {
    const Plan plan = explain(b, factors.solve(b));
    CHECK(count_of(Routine::lu, plan) + count_of(Routine::chol, plan) == 0);
    CHECK(max(abs(factors.solve(b) - expected)).value() < 1e-13);
  };
  check(lu(A));
  check(chol(A));
}

TEST_CASE("a kept band of a million rows outlives its vectors") {
  constexpr Index n = 1 << 20;
  Vector<double> weights = randi(1, 100, n - 1, Seed{1});
  const Vector<double> expected = randi(-9, 9, n, Seed{2});
  const auto A = tridiag(-weights, 200 * ones<double>(n), -weights) + eye();
  const Vector<double> b = A * expected;
  const auto general = lu(A);
  const auto definite = chol(A);
  weights = 0;
  CHECK(max(abs(general.solve(b) - expected)).value() < 1e-11);
  CHECK(max(abs(definite.solve(b) - expected)).value() < 1e-11);
}

}  // TEST_SUITE("band_solves")
