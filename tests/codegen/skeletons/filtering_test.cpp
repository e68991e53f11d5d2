// Transforms that share a kernel with the work around them. A CPU runs the same statements step by
// step.
#include "support/fourier.hpp"
#include "support/systems.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("filtering") {

namespace {

LAZULI_FUNCTION(doubled, (a), a + a)

// destination = e, which on a GPU is so many generated kernels.
template <class D, class E>
void assign_in(Index kernels, D&& destination, const E& e) {
  const Plan plan = explain(destination, e, Target::cuda);
  CHECK_MESSAGE(std::ssize(plan.steps()) == kernels, plan);
  CHECK_MESSAGE((kernels > 1 || plan.temporary_bytes() == 0), plan);
  CHECK(plan.steps().back().provider == "generated kernel");
  destination = e;
}

Reference times_each_col(const Reference& x, const Reference& h) {
  return x.cwiseProduct(h * Reference(Reference::Ones(1, x.cols())));
}

template <class T>
void check_round_trip(Index n, Layout layout) {
  CAPTURE(n);
  const Index count = n < 512 ? 19 : 5;
  const TestMatrix<T> x(n, count, layout, Fit::padded, Data::fractions);
  const TestVector<T> h(n, 1, Data::fractions);
  const TestMatrix<T> y(n, count, layout);
  const auto filtered = idft(dft(x.view, per_col) % each_col(h.view), per_col);
  const Reference expected = signals_of(times_each_col(spectra_of(x.value()), h.value()));
  assign_in(1, y.view, filtered);
  CHECK(is_accurate(y.view, expected, n));
  CHECK(y.holds(reference_of(y.view)));
  CHECK(x.holds(x.value()));
  const Scope scope{Kernels::vendor};
  CHECK(is_accurate(filtered, expected, n));
}

}  // namespace

TEST_CASE_TEMPLATE("a round trip of each length is one kernel", T, cfloat, cdouble) {
  for (Index n = 64; n <= 4096; n *= 2) {
    check_round_trip<T>(n, col_major);
    check_round_trip<T>(n, row_major);
  }
}

TEST_CASE_TEMPLATE("so is a real one, with a window and padding", R, float, double) {
  for (Index n = 64; n <= 4096; n *= 2) {
    CAPTURE(n);
    const Index m = n == 256 ? 100 : n - 3;
    const TestMatrix<R> x(3, m, n == 128 ? col_major : row_major, Fit::padded, Data::fractions);
    const TestVector<R> w(m, -1, Data::fractions);
    const TestVector<std::complex<R>> h(n / 2 + 1, 1, Data::fractions);
    const TestMatrix<R> y(3, n, n == 128 ? col_major : row_major);
    assign_in(1, y.view,
              irdft(rdft(x.view % each_row(w.view), n, per_row) % each_row(h.view), n, per_row));
    Reference whole_h(n, 1);
    for (Index k = 0; k < n; ++k) {
      whole_h(k) = 2 * k <= n ? h.value()(k) : std::conj(h.value()(n - k));
    }
    const Reference padded = resized(times_each_col(x.value().transpose(), w.value()), n, 3);
    const Reference z = signals_of(times_each_col(spectra_of(padded), whole_h));
    CHECK(is_accurate(y.view.t(), 0.5L * (z + z.conjugate()), n));
    CHECK(y.holds(reference_of(y.view)));
  }
}

TEST_CASE("a power spectrum is one kernel, however it is squared") {
  constexpr Index n = 1024;
  const TestMatrix<float> x(n, 6, col_major, Fit::tight, Data::fractions);
  const TestVector<float> w(n, 1, Data::fractions);
  const Reference spectra = spectra_of(times_each_col(x.value(), w.value()));
  const Reference power = spectra.cwiseProduct(spectra.conjugate());
  const auto S = dft(x.view % each_col(w.view), per_col);
  const auto check = [&](const auto& e) {
    Matrix<float> P;
    assign_in(1, P, e);
    CHECK(is_accurate(P, power, n));
  };
  check(pow(abs(S), 2));
  check(abs(S) % abs(S));
  check(real(S % conj(S)));
  Matrix<float> P;
  assign_in(1, P, pow(abs(S), 4));
  CHECK(is_accurate(P, power.cwiseProduct(power), n));
}

TEST_CASE("what a kernel can take on, and what it cannot") {
  constexpr Index n = 64;
  const Reference a = random_signals<cfloat>(n, n);
  const Reference A = spectra_of(a);
  const Matrix<cfloat> X = matrix_of<cfloat>(a);
  const Scalar<float> half = 0.5F * sum(ones<float>(1));
  const auto S = dft(X, per_col);
  const auto check = [&](Index kernels, const auto& e, const Reference& expected) {
    Matrix<cfloat> Y;
    assign_in(kernels, Y, e);
    CHECK(is_accurate(Y, expected, n));
  };
  check(1, idft(X, per_col), signals_of(a));
  check(1, S.h(), A.adjoint());
  check(1, half * doubled(S) + X.t(), A + a.transpose());
  check(1, S.block(0, 0, 20, n), resized(A, 20, n));
  check(1, idft(S.block(0, 0, 20, n), n, per_col), signals_of(resized(resized(A, 20, n), n, n)));
  check(1, dft(idft(idft(S, per_col), per_col), per_col), a);
  check(2, S + S.t(), A + A.transpose());
  check(2, S.block(1, 0, 20, n) * cfloat(2), 2.0L * A.block(1, 0, 20, n));
  check(2, idft(S, per_row), signals_of(A.transpose()).transpose());
  check(2, idft(S, 128, per_col), signals_of(resized(A, 128, n)));
  check(2, S + idft(X, per_col), A + signals_of(a));
}

TEST_CASE("a destination may be among the operands") {
  constexpr Index n = 128;
  const Reference a = random_signals<cfloat>(n, n);
  Matrix<cfloat> X = matrix_of<cfloat>(a);
  assign_in(1, X, idft(2 * dft(X, per_col), per_col) - X);
  CHECK(is_accurate(X, a, n));
  X = matrix_of<cfloat>(a);
  X = idft(X.t(), per_col);
  CHECK(is_accurate(X, signals_of(a.transpose()), n));
  X = matrix_of<cfloat>(a);
  X = idft(dft(X, per_col) % each_col(X.col(1)), per_col);
  CHECK(is_accurate(X, signals_of(times_each_col(spectra_of(a), a.col(1))), n));
}

TEST_CASE("a spectrum that another statement reads is still stored") {
  constexpr Index n = 256;
  const TestVector<float> x(n, 1, Data::fractions);
  Vector<cfloat> X(n);
  Vector<cfloat> y(n);
  const auto step =
      capture([&] { fuse(assign(X, dft(x.view)), assign(y, idft(2 * dft(x.view)))); });
  step();
  CHECK(is_accurate(X, spectra_of(x.value()), n));
  CHECK(is_accurate(y, 2.0L * x.value(), n));
}

TEST_CASE("a NaN stays in its own signal") {
  Matrix<float> X = ones<float>(64, 40);
  X.set(3, 7, not_a_number);
  const Matrix<float> Y = irdft(rdft(X, per_col), 64, per_col);
  CHECK(count(Y == 1).value() == 64 * 39);
}

TEST_CASE("the longest rows in double, and padded columns under a user's function") {
  const Matrix<double> X = randn<double>(4, 4096, Seed{1});
  Matrix<double> Y;
  run(Y, irdft(rdft(X, per_row), 4096, per_row));
  CHECK(largest_of(abs(Y - X)) < 1e-13);
  Matrix<float> impulses(60, 3);
  impulses.row(7).fill(64);
  Matrix<float> B;
  run(B, doubled(abs(idft(impulses, 64, per_col))));
  CHECK(largest_of(abs(B - 2)) < 1e-5);
}

}  // TEST_SUITE("filtering")
