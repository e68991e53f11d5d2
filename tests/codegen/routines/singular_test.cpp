// What is singular to working precision throws, and what is merely hard or badly scaled does not.
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("singular") {

namespace {

// Small whole numbers, so that sums and products of them are exact.
template <class T>
Matrix<T> whole(Index rows, Index cols, std::uint64_t seed) {
  return cast<T>(floor(9 * randu<double>(rows, cols, Seed{seed})) - 4);
}

template <class T>
Matrix<T> of_rank(Index rank, Index rows, Index cols, std::uint64_t seed) {
  return whole<T>(rows, rank, seed) * whole<T>(rank, cols, seed + 1000);
}

Matrix<double> hilbert(Index n) {
  const Vector<double> k = linspace<double>(0, static_cast<double>(n - 1), n);
  return 1 / (zeros<double>(n, n) + each_col(k) + each_row(k) + 1);
}

template <class T>
Batch<T> repeated(const Matrix<T>& member, Index count) {
  return Batch<T>(count, member.rows(), member.cols()) + member;
}

template <class E>
double distance_from_ones(const E& x) {
  return max(cast<double>(abs(x - 1))).value();
}

}  // namespace

TEST_CASE_TEMPLATE("every way to solve refuses it", T, ALL_ELEMENT_TYPES) {
  const Matrix<T> A{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const Vector<T> b{1, 0, 0};
  Vector<T> x = b;
  CHECK_ERROR(x = solve(A, b), NumericalError, "singular", "column 2");
  CHECK_ERROR(x = inv(A.t()) * b, NumericalError, "singular");
  CHECK_ERROR(eval(inv(A)), NumericalError, "singular");
  CHECK_ERROR(x = lu(A).solve(b), NumericalError, "singular");
  CHECK_ERROR(x = qr(A).solve(b), NumericalError, "singular");
  CHECK_THROWS_AS(x = solve(spd(A.t() * A), b), NumericalError);
  CHECK_THROWS_AS(x = chol(A.t() * A).solve(b), NumericalError);
  capture([&] { x = solve(A, b); })();
  CHECK_ERROR(synchronize(), NumericalError, "singular");
  CHECK(std::abs(det(A).value()) < 1e-4);
}

TEST_CASE_TEMPLATE("an intercept and all the dummies", T, float, double) {
  const Matrix<T> X{{1, 1, 0}, {1, 1, 0}, {1, 0, 1}, {1, 0, 1}};
  CHECK_ERROR(eval(solve(X, Vector<T>{1, 2, 3, 5})), NumericalError, "column 2", "depends");
  for (const Index rows : {10, 100, 1000, 30'000}) {
    for (std::uint64_t seed = 0; seed < 5; ++seed) {
      INFO(rows, " ", seed);
      const Vector<T> dummy = cast<T>(randu<T>(rows, Seed{seed}) < 0.4);
      const Matrix<T> design = hstack(ones<T>(rows), randn<T>(rows, Seed{seed}), dummy, 1 - dummy);
      CHECK_ERROR(eval(solve(design, dummy)), NumericalError, "singular");
      CHECK_ERROR(eval(inv(design.t() * design) * design.t() * dummy), NumericalError, "matrix");
    }
  }
}

TEST_CASE_TEMPLATE("the Gram matrix of too few rows", T, float, double, cdouble) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    INFO(seed);
    const Matrix<T> Z = randn<T>(2, 3, Seed{seed});
    CHECK_ERROR(eval(inv(Z.t() * Z) * ones<T>(3)), NumericalError, "matrix");
    CHECK_ERROR(eval(inv(Z.h() * Z) * ones<T>(3)), NumericalError, "matrix");
  }
}

TEST_CASE_TEMPLATE("a lost rank, at any order and scale", T, float, double) {
  for (const Index n : {4, 9, 33, 200}) {
    const Vector<T> scales = pow(T{2}, floor(linspace<T>(-20, 20, n)));
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      INFO(n, " ", seed);
      const Matrix<T> A = of_rank<T>(n - 1, n, n, seed);
      CHECK_ERROR(eval(solve(A, ones<T>(n))), NumericalError, "singular");
      CHECK_ERROR(eval(solve(A % each_row(scales), ones<T>(n))), NumericalError, "singular");
      CHECK_ERROR(eval(solve(of_rank<T>(n - 1, 3 * n, n, seed) % each_row(scales), ones<T>(3 * n))),
                  NumericalError, "singular");
    }
  }
}

TEST_CASE_TEMPLATE("one member of a batch", T, float, cdouble) {
  for (const Index n : {3, 4, 8, 12, 17, 40}) {
    INFO(n);
    Batch<T> A = repeated(matrix_of<T>(general<T>(n, n)), 9);
    CHECK(all_of(all_of(isfinite(inv(A)))).value());
    A[6] = of_rank<T>(n - 1, n, n, 5) / 3;
    CHECK_ERROR(eval(inv(A)), NumericalError, "member 6", "singular");
    CHECK_ERROR(eval(solve(A, A)), NumericalError, "member 6", "singular");
    CHECK_ERROR(eval(solve(spd(A.h() * A), A)), NumericalError, "member 6");
  }
}

TEST_CASE("hard systems still solve") {
  const Matrix<double> D{{1e-200, 0}, {0, 1}};
  CHECK(listed(solve(D, D * ones<double>(2))) == std::vector<double>{1, 1});
  const Matrix<double> H = hilbert(10);
  const Vector<double> b = H * ones<double>(10);
  CHECK(distance_from_ones(solve(H, b)) < 0.01);
  CHECK(distance_from_ones(solve(spd(H), b)) < 0.01);
  CHECK(distance_from_ones(qr(H).solve(b)) < 0.01);
  CHECK(distance_from_ones(eval(solve(repeated(H, 3), b))[1]) < 0.01);
  CHECK_ERROR(eval(inv(hilbert(14))), NumericalError, "matrix");
}

TEST_CASE("a badly scaled row or column is no failure") {
  for (const Index n : {3, 8, 20, 150}) {
    INFO(n);
    const Matrix<double> A = matrix_of<double>(general<double>(n, n));
    for (const double scale : {1e-150, 1e-20, 1e20, 1e150}) {
      INFO(scale);
      Vector<double> d = ones<double>(n);
      d.set(1, scale);
      const Matrix<double> rows = A % each_col(d);
      const Matrix<double> columns = A % each_row(d);
      const Vector<double> b = A * ones<double>(n);
      CHECK(distance_from_ones(solve(columns, b) % d) < 1e-10);
      CHECK(distance_from_ones(qr(columns).solve(b) % d) < 1e-10);
      CHECK(distance_from_ones(eval(solve(repeated(columns, 2), b))[1].col(0) % d) < 1e-10);
      CHECK(distance_from_ones(solve(spd(columns.t() * columns), columns.t() * b) % d) < 1e-8);
      CHECK(distance_from_ones(solve(rows, b % d)) < 1e-8);
      CHECK(distance_from_ones(eval(solve(repeated(rows, 2), b % d))[1]) < 1e-8);
    }
  }
}

TEST_CASE("a huge row does not win the pivot with an element that is tiny for it") {
  const Matrix<double> A{{100, 1e20}, {1, 1}};
  CHECK(distance_from_ones(solve(A, Vector<double>{1e20, 2})) < 1e-15);
  CHECK(listed(lu(A).pivots()) == std::vector<Index>{1, 0});
}

TEST_CASE_TEMPLATE("uneven rows or columns of a matrix with tiny elements", T, ALL_ELEMENT_TYPES) {
  using R = decltype(std::abs(T{}));
  const double tolerance = 1000 * std::numeric_limits<R>::epsilon();
  for (const Index n : {2, 4, 6, 12, 20, 40, 150}) {
    // The large elements are off the diagonal, so only the right pivots give the solution.
    const Matrix<T> B = flipud(Matrix<T>(4 * eye<T>(n) + 1e-7F * randu<T>(n, n, Seed{1}))) +
                        whole<T>(n, n, 2) % (randu<R>(n, n, Seed{3}) * n < 1) / 8;
    const Vector<T> b = B * ones<T>(n);
    const Vector<R> graded = pow(R{2}, floor(linspace<R>(50, -50, n)));
    const Vector<R> one_huge = where(linspace<Index>(0, n - 1, n) == 0, R{0x1p60}, R{1});
    for (const Vector<R>& d : {graded, one_huge}) {
      INFO(n, " ", d.at(1));
      const Matrix<T> rows = B % each_col(d);
      const Matrix<T> columns = B % each_row(d);
      CHECK(distance_from_ones(solve(rows, b % d)) < tolerance);
      CHECK(distance_from_ones(solve(columns, b) % d) < tolerance);
      CHECK(distance_from_ones(eval(solve(repeated(rows, 3), b % d))[1]) < tolerance);
      CHECK(distance_from_ones(eval(solve(repeated(columns, 3), b))[1].col(0) % d) < tolerance);
      CHECK(distance_from_ones(eval(inv(rows)) * (b % d)) < tolerance);
      CHECK(distance_from_ones(eval(ones<T>(n).t() * B) * inv(rows) % d.t()) < tolerance);
      CHECK(std::abs((logdet(rows) - logdet(B) - sum(log(d))).value()) <
            static_cast<double>(n) * tolerance);

      const Lu<T> kept = lu(rows);
      CHECK(distance_from_ones(kept.solve(b % d)) < tolerance);
      CHECK(kept.rcond().value() < 1e-15);
      const Matrix<T> error = kept.P().t() * eval(kept.L() * kept.U()) - rows;
      CHECK(distance_from_ones(1 + error / each_col(d)) < tolerance);
    }
  }
}

TEST_CASE("a random float matrix of order 4096 solves") {
  const Matrix<float> A = randn<float>(4096, 4096, Seed{1});
  const Vector<float> b = A * ones<float>(4096);
  CHECK(norm(A * eval(solve(A, b)) - b).value() < 1e-3 * norm(b).value());
}

// Its columns are the powers of points between -9 and -3, as in NIST's Filip.
TEST_CASE("a polynomial of degree 10 is fitted") {
  const Vector<double> x = linspace<double>(-8.8, -3.1, 82);
  const Matrix<double> V = pow(zeros<double>(82, 11) + each_col(x),
                               zeros<double>(82, 11) + each_row(linspace<double>(0, 10, 11)));
  const Vector<double> y = cos(x);
  CHECK(qr(V).rcond().value() < 1e-15);
  CHECK(max(abs(V * eval(solve(V, y)) - y)).value() < 1e-4);
}

TEST_CASE_TEMPLATE("systems near both ends of the range", T, ALL_ELEMENT_TYPES) {
  using R = decltype(std::abs(T{}));
  constexpr bool is_float = std::same_as<R, float>;
  for (const double scale : {is_float ? 1e-30 : 1e-290, is_float ? 1e-23 : 1e-170,
                             is_float ? 1e23 : 1e170, is_float ? 1e30 : 1e290}) {
    for (const Index n : {4, 17, 70}) {
      INFO(scale, " ", n);
      const Matrix<T> P = scale * (ones<T>(n, n) + eye());
      const Vector<T> b = P * ones<T>(n);
      CHECK(distance_from_ones(solve(spd(P), b)) < 1e-3);
      CHECK(distance_from_ones(solve(P, b)) < 1e-3);
      CHECK(distance_from_ones(eval(inv(P)) * b) < 1e-3);
      CHECK(distance_from_ones(qr(P).solve(b)) < 1e-3);
      CHECK(distance_from_ones(solve(trimat(P, lower), trimat(P, lower) * ones<T>(n))) < 1e-3);
      CHECK(distance_from_ones(eval(solve(repeated(P, 3), b))[2]) < 1e-3);
      CHECK(distance_from_ones(eval(solve(spd(repeated(P, 3)), b))[2]) < 1e-3);
      CHECK(distance_from_ones(min(eigh(P).values) / scale) < 1e-3);
      CHECK(distance_from_ones(min(svd(P).s) / scale) < 1e-3);
    }
  }
}

TEST_CASE("only the lower triangle of a definite matrix counts") {
  const Matrix<float> A{{2, not_a_number}, {1, 2}};
  CHECK(distance_from_ones(eigh(A).values / Vector<float>{1, 3}) < 1e-6);
  CHECK(distance_from_ones(chol(A).solve(Vector<float>{3, 3})) < 1e-6);
  CHECK(distance_from_ones(solve(spd(A), Vector<float>{3, 3})) < 1e-6);
  CHECK(distance_from_ones(solve(spd(A).t(), Vector<float>{3, 3})) < 1e-6);
  CHECK(distance_from_ones(eval(solve(spd(repeated(A, 2)), Vector<float>{3, 3}))[1]) < 1e-6);
}

TEST_CASE_TEMPLATE("dummies in sorted rows, whose errors add in step", T, float, double) {
  for (const Index rows : {2000, 4000, 10'000, 16'000}) {
    for (const double share : {0.1, 0.2, 0.5, 0.7}) {
      INFO(rows, " ", share);
      const Vector<T> dummy = cast<T>(linspace<T>(0, 1, rows) < share);
      CHECK_ERROR(eval(solve(hstack(ones<T>(rows), dummy, 1 - dummy), dummy)), NumericalError,
                  "singular");
    }
  }
}

TEST_CASE_TEMPLATE("a pivot whose only term is noise", T, float, double) {
  const Matrix<T> A{{2, 4, 0, 0}, {5, 0, 6, 0}, {3, 3, 6, 3}, {7, 4, 6, 0}};
  CHECK_ERROR(eval(solve(A, ones<T>(4))), NumericalError, "singular");
}

TEST_CASE("a small column that depends on two large ones") {
  for (const Index rows : {10, 100, 10'000}) {
    const Vector<float> k = linspace<float>(0, static_cast<float>(rows - 1), rows);
    const Vector<float> start = 1000 + mod(37 * k, 1000);
    const Vector<float> length = mod(7 * k, 31);
    const Matrix<float> X = hstack(start, start + length, length, ones<float>(rows));
    CHECK_ERROR(eval(inv(X.t() * X) * X.t() * k), NumericalError, "singular");
  }
}

// Such pivots are tried by substitutions, which a GPU cuts into slabs of 32 rows.
TEST_CASE_TEMPLATE("a weak pivot and a lost one, anywhere in a large matrix", T, float, cdouble) {
  const double weak = std::same_as<T, float> ? 1e-3 : 1e-10;
  for (const Index n : {32, 33, 64, 65, 250, 700}) {
    for (const Index k : {Index{5}, n / 2, n - 1}) {
      INFO(n, " ", k);
      Matrix<T> A = randn<T>(n, n, Seed{3}) / n + eye();
      A.col(k) = A.col(1) + weak * A.col(k);
      const Vector<T> b = A * ones<T>(n);
      CHECK(distance_from_ones(solve(A, b)) < 0.05);
      CHECK(distance_from_ones(qr(A).solve(b)) < 0.05);
      A.col(k) = A.col(1) / 3 + A.col(2) / 7;
      CHECK_ERROR(eval(solve(A, b)), NumericalError, "singular", "column " + std::to_string(k));
      CHECK_ERROR(eval(qr(A).solve(b)), NumericalError, "singular");
      CHECK_ERROR(eval(solve(spd(A.h() * A), b)), NumericalError, "matrix");
    }
  }
}

TEST_CASE("a dense grid is refused until it is held, though its errors all have one sign") {
  const Index side = default_device().is_gpu() ? 110 : 40;
  const Index n = side * side;
  const Vector<float> east = mod(arange<Index>(n), side) < side - 1;
  const Vector<float> south = arange<Index>(n) < n - side;
  Matrix<float> diagonals(side + 1, n);
  diagonals.row(0) = (east + shift(east, 1) + south + shift(south, side)).t();
  diagonals.row(1) = -east.t();
  diagonals.row(side) = -south.t();
  Matrix<float> A = sbmat(diagonals, lower);
  CHECK_ERROR(eval(solve(A, east)), NumericalError, "singular");
  CHECK_THROWS_AS(static_cast<void>(eval(solve(spd(A), east))), NumericalError);
  const Vector<float> corner = arange<Index>(n) == 0;
  A.diag() += corner;
  CHECK(max(abs(solve(A, corner) - 1)).value() < 0.1);
  CHECK(max(abs(solve(spd(A), corner) - 1)).value() < 0.1);
}

}  // TEST_SUITE("singular")
