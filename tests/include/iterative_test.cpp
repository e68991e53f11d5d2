// cg, gmres and eigsh
#include "support/sparse.hpp"

#include <Eigen/Eigenvalues>

#include <iostream>
#include <numbers>

using namespace lazuli;
using namespace support;

TEST_SUITE("iterative") {

namespace {

template <class T>
Sparse<T> laplacian(Index side) {
  const Sparse<T> line = differences<T>(side);
  return kron(line, eye<T>(side)) + kron(eye<T>(side), line);
}

// The residual that it reports is the true one.
template <class T>
void check_solution(const Solution<T>& found, const Reference& a, const Reference& b,
                    double tolerance) {
  const auto residual = static_cast<double>((b - a * reference_of(found.x)).norm() / b.norm());
  CHECK(found.residual <= tolerance);
  CHECK(std::abs(found.residual - residual) < 30 * epsilon<T>);
}

template <class T>
void check_pairs(const Eigh<T>& found, const Reference& a, const std::vector<double>& expected) {
  const double tolerance = std::is_same_v<detail::Real<T>, float> ? 1e-4 : 1e-7;
  const Reference vectors = reference_of(found.vectors);
  const Reference values = reference_of(found.values);
  const long double scale = a.cwiseAbs().rowwise().sum().maxCoeff();
  REQUIRE(values.size() == std::ssize(expected));
  for (Index k = 0; k < values.size(); ++k) {
    CHECK(std::abs(values(k) - Wide(expected[k])) <= tolerance * scale);
  }
  CHECK((a * vectors - vectors * values.col(0).asDiagonal()).norm() <= tolerance * scale);
  CHECK((vectors.adjoint() * vectors).isIdentity(tolerance));
}

}  // namespace

TEST_CASE_TEMPLATE("cg and gmres take any formula, or a function", T, float, cdouble) {
  const Matrix<T> X = randn<T>(90, 60, Seed{1});
  const Vector<T> b = randn<T>(60, Seed{2});
  const auto A = X.h() * X + 20 * eye();
  const Reference a = reference_of(A);
  const double tolerance = std::is_same_v<T, float> ? 1e-5 : 1e-8;
  const auto function = [&](const auto& v) { return X.h() * (X * v) + 20 * v; };
  check_solution(cg(A, b), a, reference_of(b), tolerance);
  check_solution(cg(function, 2 * b), a, 2.0L * reference_of(b), tolerance);
  const auto skewed = A + 3 * X.block(0, 0, 60, 60);
  check_solution(gmres(skewed, b, {.basis = 10}), reference_of(skewed), reference_of(b), tolerance);
}

TEST_CASE("the steps stop when they should") {
  const Sparse<double> S = laplacian<double>(12);
  const Vector<double> b = randn<double>(144, Seed{1});
  const Solution<double> found = cg(S, b);
  check_solution(found, reference_of(S), reference_of(b), 1e-8);
  CHECK(listed(cg(S, b, {.limit = found.iterations}).x) == listed(found.x));
  CHECK_ERROR(cg(S, b, {.limit = found.iterations - 1}), NumericalError, "[cg]", "not converge",
              "residual is");
  const Index steps = gmres(S, b).iterations;
  CHECK(gmres(S, b, {.limit = steps}).residual <= 1e-8);
  CHECK_ERROR(gmres(S, b, {.limit = steps - 1}), NumericalError, "[gmres]", "not converge");
}

TEST_CASE("preconditioners and first guesses") {
  const Vector<double> scales = exp(linspace<double>(0, 6, 144));
  const Sparse<double> S = diagmat(scales) * laplacian<double>(12) * diagmat(scales);
  const Vector<double> b = S * ones<double>(144);
  const Vector<double> d = S.diag();
  const auto jacobi = cg(S, b, preconditioned_by(inv(diagmat(S.diag()))));
  CHECK(jacobi.iterations < cg(S, b).iterations / 3);
  const auto gauss_seidel = [&](const auto& r) {
    return solve(trimat(S, upper), d % solve(trimat(S, lower), r));
  };
  const auto swept = cg(S, b, Iteration{.tolerance = 1e-10}, preconditioned_by(gauss_seidel));
  check_solution(swept, reference_of(S), reference_of(b), 1e-10);
  CHECK(swept.iterations < jacobi.iterations);
  const auto right = gmres(S, b, starting_from(b / d), preconditioned_by(inv(trimat(S, lower))));
  check_solution(right, reference_of(S), reference_of(b), 1e-8);
  CHECK(cg(S, b, starting_from(ones<double>(144))).iterations == 0);
}

TEST_CASE("zero, tiny and huge right sides, and exact breakdowns") {
  const Sparse<float> S = differences(20) + eye();
  const auto [x, iterations, residual] = cg(S, Vector<float>(20), starting_from(ones<float>(20)));
  CHECK((all_of(x == 0).value() && iterations == 0 && residual == 0));
  CHECK(gmres(Sparse<float>(), Vector<float>()).x.size() == 0);
  for (const float scale : {1e-30F, 1e30F}) {
    const Vector<float> b = S * (scale * ones<float>(20));
    CHECK(max(abs(cg(S, b).x / scale - 1)).value() < 1e-4);
    CHECK(max(abs(gmres(S, b).x / scale - 1)).value() < 1e-4);
  }
  const Vector<float> two_values = 1 + mod(arange<Index>(20), 2);
  CHECK(cg(diagmat(two_values), ones<float>(20)).iterations == 2);
  CHECK(gmres(diagmat(two_values), ones<float>(20)).iterations == 2);
  // No step gains anything until the last.
  const Matrix<float> cycle = roll(eye<float>(20), 1, 0);
  CHECK(gmres(cycle, eye<float>(20).col(0)).iterations == 20);
  CHECK_ERROR(gmres(cycle, eye<float>(20).col(0), {.basis = 5}), NumericalError, "stalled",
              "basis");
  CHECK(cg(S, cfloat{0, 1} * ones<float>(20)).residual < 1e-5);
}

TEST_CASE("what has no solution gets its cause") {
  const Sparse<float> S = differences(20);
  const Vector<float> b = randn<float>(20, Seed{1});
  const Vector<float> gap = arange<Index>(20) != 7;
  CHECK_ERROR(cg(Sparse<float>(S - eye()), b), NumericalError, "matrix is not positive definite");
  CHECK_ERROR(cg(S, b, preconditioned_by(-eye())), NumericalError, "preconditioner is not");
  CHECK_ERROR(cg(S, b / gap), NumericalError, "non-finite");
  CHECK_ERROR(cg(Sparse<float>(S / each_col(gap)), b), NumericalError, "non-finite");
  CHECK_ERROR(gmres(Sparse<float>(S / each_col(gap)), b), NumericalError, "non-finite");
  CHECK_ERROR(gmres(diagmat(gap), b), NumericalError, "stalled", "singular");
  CHECK_ERROR(cg(S, b, {.tolerance = 1e-12}), NumericalError, "stalled", "1e-12", "digits");
  CHECK_ERROR(cg(S, b, {.tolerance = -1}), Error, "tolerance is -1");
  CHECK_ERROR(cg(S, b.segment(0, 19)), ShapeError, "[cg]", "20×20", "19×19");
  CHECK_ERROR(cg(S, b, starting_from(ones<float>(3))), ShapeError, "first guess", "3", "20");
  CHECK_ERROR(gmres([](const auto& v) { return v.segment(0, 4); }, b), ShapeError, "function", "4");
}

TEST_CASE("progress is reported in order, and ends with the true residual") {
  const Sparse<double> S = laplacian<double>(12);
  const Vector<double> b = randn<double>(144, Seed{1});
  std::vector<std::pair<Index, double>> reports;
  const auto note = [&](Index k, double residual) { reports.emplace_back(k, residual); };
  const Solution<double> found = cg(S, b, {.progress = note});
  CHECK(reports.size() > 4);
  CHECK(std::ranges::is_sorted(reports, {}, &std::pair<Index, double>::first));
  CHECK(reports.back() == std::pair{found.iterations, found.residual});
  std::stringbuf shown;
  std::streambuf* const usual = std::cerr.rdbuf(&shown);
  CHECK(cg(S, b, {.progress = progress_bar}).iterations == found.iterations);
  std::cerr.rdbuf(usual);
  check_words(shown.str(), {"\r[.....", "#####] iteration " + std::to_string(found.iterations)});
  CHECK(std::ranges::count(shown.str(), '\n') == 1);
}

TEST_CASE_TEMPLATE("eigsh finds either end of a spectrum", T, float, cdouble) {
  const Matrix<T> X = randn<T>(150, 150, Seed{1});
  const Matrix<T> A = X + X.h();
  const Reference a = reference_of(A);
  const Eigen::VectorXd all =
      Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>(a.cast<cdouble>()).eigenvalues();
  check_pairs(eigsh(A, 3), a, {all(149), all(148), all(147)});
  check_pairs(eigsh([&](const auto& v) { return A * v; }, 1, ascending, starting_from(X.col(0))), a,
              {all(0)});
}

TEST_CASE("eigsh finds every copy of a repeated eigenvalue") {
  const Sparse<double> S = kron(eye<double>(3), laplacian<double>(8));
  const auto of_line = [](int k) { return 2 - 2 * std::cos(k * std::numbers::pi / 9); };
  std::vector<double> least(3, 2 * of_line(1));
  least.resize(9, of_line(1) + of_line(2));
  check_pairs(eigsh(S, 9, ascending), reference_of(S), least);
  const auto check_diagonal = [](const Vector<double>& d, const std::vector<double>& best) {
    check_pairs(eigsh(diagmat(d), std::ssize(best)), reference_of(diagmat(d)), best);
  };
  check_diagonal(ones<double>(100), {1, 1, 1, 1});
  check_diagonal(Vector<double>(100), {0, 0});
  check_diagonal(5 * (arange<Index>(100) < 2), {5, 5, 0});
  check_diagonal({3, 1, 3}, {3, 3, 1});
  const Vector<double> ramp = arange<double>(100);
  check_pairs(eigsh(diagmat(ramp), 1, starting_from(ramp == 4)), reference_of(diagmat(ramp)), {99});
}

TEST_CASE("eigsh refuses what it cannot do") {
  const Sparse<double> S = differences<double>(300);
  CHECK(eigsh(S, 0).vectors.rows() == 300);
  CHECK_ERROR(eigsh(S, 301), ShapeError, "order 300", "301");
  CHECK_ERROR(eigsh(Sparse<double>(2, 3), 1), ShapeError, "2×3");
  CHECK_ERROR(eigsh(S, 5, {.basis = 6}), ShapeError, "basis of 6", "8");
  CHECK_ERROR(eigsh(S, 2, ascending, {.limit = 50}), NumericalError, "[eigsh]", "not converge");
  CHECK_ERROR(eigsh(Sparse<double>(trimat(S, lower)), 2), NumericalError, "not Hermitian");
  CHECK_ERROR(eigsh(Sparse<double>(not_a_number * S), 2), NumericalError, "non-finite");
}

}  // TEST_SUITE("iterative")
