// The SVD and the QR of one matrix, at the sizes where a GPU changes its method.
#include "support/spectra.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("large_factors") {

namespace {

// These are LAPACK's ratios, for matrices that are too large for a reference on the host.
template <class T>
double loss_of_orthogonality(const Matrix<T>& Q) {
  return norm(Q.h() * Q - eye()).value() / static_cast<double>(epsilon<T> * Q.rows());
}

template <class T>
double error_in(const Matrix<T>& rebuilt, const Matrix<T>& A) {
  return norm(rebuilt - A).value() / norm(A).value() / static_cast<double>(epsilon<T> * A.rows());
}

template <class T>
void check_svd_of(const Matrix<T>& A) {
  INFO(A.rows(), " by ", A.cols());
  const auto [U, s, V] = svd(A);
  CHECK(error_in<T>(U * diagmat(s) * V.h(), A) < pass_mark);
  CHECK(loss_of_orthogonality(U) < pass_mark);
  CHECK(loss_of_orthogonality(V) < pass_mark);
  CHECK(all_of(diff(s) <= 0));
  CHECK(max(abs(svdvals(A) - s)).value() < pass_mark * epsilon<T> * s.size() * s.at(0));
}

// The first half of its columns are ones.
template <class T>
Matrix<T> with_equal_columns(Index rows, Index cols) {
  Matrix<T> A = randn<T>(rows, cols, Seed{1});
  A.block(0, 0, rows, cols / 2).fill(1);
  return A;
}

// cuSOLVER takes another way for so many rows, and our own QR does not take so many columns.
detail::Shape tall() {
  return default_device().is_gpu() ? detail::Shape{20'000, 300} : detail::Shape{200, 30};
}

}  // namespace

TEST_CASE_TEMPLATE("every method of SVD passes LAPACK's tests", T, float, cdouble) {
  const bool is_gpu = default_device().is_gpu();
  for (const auto& [m, n] : {std::pair<Index, Index>{40, 34}, {140, 40}, {140, 130}, {270, 130}}) {
    CAPTURE(m);
    for (const long double least : {0.01L, 10 * epsilon<T>, 0.0L}) {
      std::size_t turn = 0;
      for (const auto& values : spectra_down_to(least, is_gpu ? n : n / 8)) {
        const Reference a = reference_of(
            matrix_of<T>(scales_of<T>()[turn++ % 3] *
                         with_singular_values<T>(values, is_gpu ? m : m / 4, is_gpu ? n : n / 8)));
        check_svd_ratios(svd(matrix_of<T>(a)), a);
      }
    }
  }
}

TEST_CASE_TEMPLATE("an SVD takes zeros, a diagonal and equal columns", T, float, cdouble) {
  for (const Index n : {32, 100, 150}) {
    CAPTURE(n);
    const auto [U, s, V] = svd(zeros<T>(n, n));
    CHECK(all_of(s == 0));
    CHECK(loss_of_orthogonality(U) < pass_mark);
    check_svd_of<T>(diagmat(mod(arange<Index>(n), 3) % ones<T>(n)));
    check_svd_of<T>(ones<T>(n, n));
    check_svd_of(with_equal_columns<T>(n, 2 * n));
  }
  check_svd_of(with_equal_columns<T>(tall().rows, tall().cols));
}

TEST_CASE_TEMPLATE("the largest matrices in double take Halley's iteration", T, double, cdouble) {
  const Index large = detail::is_complex_v<T> ? 1901 : 3601;
  const auto factorisations_for = [](Index n) {
    const Matrix<T> A(n, n);
    const auto values = detail::make_spectrum<detail::Method::svd, double>(A);
    return std::ranges::count(routines_of(explain(Vector<double>(), values, Target::cuda)),
                              Routine::chol);
  };
  CHECK(factorisations_for(large - 1) == 0);
  CHECK(factorisations_for(large) == 16);
  if (default_device().is_gpu()) {
    check_svd_of(with_equal_columns<T>(large + 5, large));
  }
}

TEST_CASE_TEMPLATE("equal columns leave Q orthogonal", T, float, cdouble) {
  const Matrix<T> A = with_equal_columns<T>(tall().rows, tall().cols);
  const auto factors = qr(A);
  CHECK(loss_of_orthogonality<T>(factors.Q()) < pass_mark);
  CHECK(error_in<T>(factors.Q() * factors.R(), A) < pass_mark);
  const Batch<T> members = zeros<T>(2, A.rows(), A.cols()) + A;
  CHECK(loss_of_orthogonality<T>(svd(members).U[1]) < pass_mark);
}

TEST_CASE("a kept QR of many rows refuses a zero pivot, and keeps the digits of light rows") {
  Matrix<double> A(2000, 300);
  A.block(0, 0, 300, 300) = eye();
  A.block(0, 0, 2, 2) = Matrix<double>{{1, 1}, {0, 0}};
  const Vector<double> x = randn<double>(300, Seed{1});
  CHECK_ERROR(eval(qr(A).solve(A * x)), NumericalError, "singular");
  A.block(0, 0, 2, 2) = Matrix<double>{{1e10, 1e10}, {1, 2}};
  CHECK(max(abs(qr(A).solve(eval(A * x)) - x)).value() < 1e-12);
}

TEST_CASE("a lone tiny element beside large columns gives a vector") {
  Batch<float> A = 1.9 * sign(randn<float>(16, 32768, 16, Seed{1}));
  A[0].col(15).fill(0);
  A[0].block(7, 15, 1, 1).fill(4e-6F);
  const Matrix<float> U = svd(A).U[0];
  CHECK(norm(U.t() * U - eye()).value() < 1e-3);
}

TEST_CASE_TEMPLATE("a column near underflow spoils no other", T, float, double) {
  Matrix<T> A = randn<T>(tall().rows, tall().cols, Seed{1});
  const Vector<T> x = randn<T>(A.cols(), Seed{2});
  const Vector<T> b = A * x;
  A.col(1) *= 1024 * std::numeric_limits<T>::min();
  const Index rest = A.cols() - 2;
  CHECK(norm(solve(A, b).segment(2, rest) - x.segment(2, rest)).value() < 1000 * epsilon<T>);
  CHECK(loss_of_orthogonality<T>(qr(A).Q()) < pass_mark);
  check_svd_of(A);
  const auto [U, s, V] = svd(zeros<T>(3, A.rows(), A.cols()) + A);
  CHECK(loss_of_orthogonality<T>(U[2]) < pass_mark);
  CHECK(error_in<T>(U[2] * diagmat(s[2].col(0)) * V[2].h(), A) < pass_mark);
}

TEST_CASE("each long member that goes to the vendor is reduced by a guarded QR first") {
  const auto calls_for = [](Index rows, std::string_view provider) {
    const Batch<float> A(3, rows, 130);
    const auto U = detail::make_piece<detail::Method::svd, detail::FactorPart::left, float>(
        A, A.extent().shape);
    const Plan plan = explain(Batch<float>(), U, Target::cuda);
    return std::ranges::count(plan.steps(), provider, &Step::provider);
  };
  CHECK(calls_for(1024, "cusolverDnXgeqrf") == 0);
  CHECK(calls_for(1025, "cusolverDnXgeqrf") == 3);
  CHECK(calls_for(1025, "cusolverDnXgesvd") == 3);
}

}  // TEST_SUITE("large_factors")
