// A result that is in range as written stays in range, whatever the planner does.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("range") {

namespace {

template <class T>
Matrix<T> filled(Index rows, Index cols, double value) {
  return cast<T>(value * ones<double>(rows, cols));
}

// Whether every element is that, within a hundredth.
template <class E>
bool is_all(const E& e, double expected) {
  const auto stored = eval(e);
  return all_of(abs(cast<double>(stored) / expected - 1) < 0.01).value();
}

template <int Degree>
auto horner(const Scalar<double>& s, const auto& S, const Vector<double>& x) {
  if constexpr (Degree == 0) {
    return x + x;
  } else {
    return x + s * S * horner<Degree - 1>(s, S, x);
  }
}

template <int Power>
auto power_of(const Scalar<double>& s) {
  if constexpr (Power == 1) {
    return s + s;
  } else {
    return power_of<Power - 1>(s) * (s + s);
  }
}

}  // namespace

// Keeping a coefficient in range reads a value several times. Walked as trees, these would take
// hours.
TEST_CASE("deeply nested coefficients are planned") {
  const Scalar<double> s = 0.25;
  const auto A = filled<double>(2, 2, 2);
  const Vector<double> x{1, 1};
  CHECK(is_all(horner<14>(s, symmat(A, upper), x), 16));
  CHECK(is_all(power_of<32>(s) * x, std::ldexp(1.0, -32)));
}

TEST_CASE("an inverse transform divides before it sums") {
  for (const Index n : {4, 100, 256}) {
    const Vector<cfloat> flat = 3e38F * ones<cfloat>(n);
    const Vector<float> impulse = 3e38F * (arange<Index>(n) == 0);
    CHECK(all_of(abs(idft(flat) - impulse) < 1e33F));
    CHECK(all_of(abs(irdft(flat.segment(0, n / 2 + 1), n) - impulse) < 1e33F));
  }
}

TEST_CASE("a Scalar stays with its factor in a chain that is regrouped") {
  const Scalar<double> s = 1e-231;
  const auto G = filled<double>(3, 3, 2) * (s * filled<double>(3, 40, 1e231));
  CHECK(is_all((G * G.t()) * filled<double>(3, 40, 1), 4320));
  const auto H =
      filled<double>(3, 3, 1) * (s * (filled<double>(3, 3, 1) * filled<double>(3, 40, 1e231)));
  CHECK(is_all((H * H.t()) * filled<double>(3, 40, 1), 9720));
  const auto Q = filled<double>(3, 3, 1e231);
  CHECK(is_all((s * symmat(Q, upper)) * (s * symmat(Q, upper)) * filled<double>(3, 2, 1), 9));
  CHECK(is_all((1e-231 * symmat(Q, upper)) * (1e-231 * Q) * filled<double>(3, 2, 1), 9));
}

TEST_CASE("sparse matrices and inverses apply their coefficients one at a time") {
  const Scalar<double> s = 1e-231;
  const Sparse<double> S(2, 2, {0, 1}, {0, 1}, {1e231, 1e231});
  const Matrix<double> A = 1e-231 * eye<double>(2);
  const Vector<double> x{3, 3};
  CHECK(is_all((s * S) * ((s * S) * x), 3));
  CHECK(is_all((s * S) * (1e-231 * S) * (s * S) * x, 3));
  CHECK(is_all(x.t() * (s * S) * (s * S), 3));
  CHECK(is_all(x.t() * ((s * S) * (s * S)), 3));
  CHECK(is_all((s * inv(A)) * (s * S) * filled<double>(2, 5, 3), 3));
}

TEST_CASE("16-bit products are not regrouped out of range") {
  const auto Q = filled<float16>(64, 64, 32);
  CHECK(is_all(((0.125F * Q) * Q.t()) * filled<float16>(64, 64, 0.01), 5244));
  const auto A = filled<float16>(512, 512, 0.001);
  const auto B = filled<float16>(512, 512, 16);
  CHECK(is_all((A * B) * filled<float16>(512, 2, 8), 33568));
  CHECK(is_all(filled<float16>(2, 512, 8) * (B * A), 33568));
}

TEST_CASE_TEMPLATE("an extreme coefficient stays on its factor", T, float, double) {
  constexpr double far = std::same_as<T, float> ? 1e24 : 1e200;
  for (const double size : {1 / far, far}) {
    INFO(size);
    const auto A = filled<T>(64, 64, size);
    const Vector<T> x = A.col(0);
    const auto c = static_cast<T>(1 / size);
    const Scalar<T> s = c;
    CHECK(is_all((c * A) * A, 64 * size));
    CHECK(is_all(A * (c * A.t()), 64 * size));
    CHECK(is_all((s * A) * A, 64 * size));
    CHECK(is_all((s * A) * x, 64 * size));
    CHECK(is_all((s * x).t() * x, 64 * size));
    CHECK(is_all((s * x) * x.t(), size));
    CHECK(is_all((A / norm(A)) * A, size));
    CHECK(is_all((s * A) * (s * A) * A, 4096 * size));
    CHECK(is_all((s * trimat(A, lower) * A).row(63), 64 * size));
    CHECK(is_all(trace((s * A) * A), 4096 * size));
    const Batch<T> Q = Batch<T>(3, 64, 64) + A;
    CHECK(is_all(eval((s * Q) * Q)[2], 64 * size));
    CHECK(is_all(eval((c * Q) * Q)[2], 64 * size));
  }
}

TEST_CASE("an ordinary coefficient joins the gemm, unless the order is as written") {
  const Matrix<float> A(64, 64);
  const Matrix<float> B(64, 64);
  Matrix<float> C(64, 64);
  CHECK(routines_of(run(C, 1e-3F * A * B)) == Routines{Routine::gemm});
  CHECK(run(C, 1e-24F * A * B).steps().size() == 2);
  const Scope scope{Order::as_written};
  CHECK(run(C, 1e-3F * A * B).steps().size() == 2);
  CHECK(is_all((1e-3F * filled<float>(4, 4, 1e20)) * filled<float>(4, 4, 1e20), 4e37));
}

TEST_CASE("a mean does not overflow") {
  const Vector<Index> large = cast<Index>(1.7e18 * ones<double>(6));
  CHECK(mean(large).value() == doctest::Approx(1.7e18));
  CHECK(mean(Vector<float>{3e38F, 3e38F}).value() == 3e38F);
  CHECK(mean(Vector<double>{1e308, 1e308}).value() == 1e308);
  CHECK(is_all(mean(filled<float>(5000, 3, 3e38), per_col), 3e38));
  CHECK(is_all(mean(filled<float>(3, 5000, -3e38), per_row), -3e38));
  CHECK(is_all(mean(filled<float>(5000, 3, 2e-38)), 2e-38));
  CHECK(is_all(mean(filled<float16>(5000, 3, 60000)), 60000));
}

}  // TEST_SUITE("range")
