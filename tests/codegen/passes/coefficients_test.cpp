// A zero drops its term, and coefficients merge only where that is safe.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("coefficients") {

using Floats = std::vector<float>;

TEST_CASE_TEMPLATE("a coefficient of 0 drops its term on every lowering", Zero, float,
                   Scalar<float>) {
  const Zero zero = 0.0F;
  const Matrix<float> P{{1, 2}, {3, 4}};
  const Matrix<float> bad{{not_a_number, infinity}, {-infinity, not_a_number}};
  const Vector<float> bad_packed{not_a_number, infinity, not_a_number};
  const Vector<float> x{1, 1};

  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    Matrix<float> C;
    const auto check = [&](const auto& e, const Floats& expected) {
      C = bad;
      run(C, e);
      CHECK(listed(C) == expected);
    };
    C = bad;
    check(P + zero * bad, {1, 2, 3, 4});
    check(bad.t() * zero - P, {-1, -2, -3, -4});
    check(zero * C, {0, 0, 0, 0});
    check(P % P + zero * (bad % bad), {1, 4, 9, 16});
    check(P * P + zero * C, {7, 10, 15, 22});
    check(zero * bad * bad + P, {1, 2, 3, 4});
    check(bad * (2 * (zero * P)), {0, 0, 0, 0});
    check(bad * (zero * P) * bad + P, {1, 2, 3, 4});
    check(zero * x * bad.row(0) + P, {1, 2, 3, 4});
    check(x * x.t() + zero * C, {1, 1, 1, 1});

    Vector<float> y = bad.col(0);
    run(y, spmat(Vector<float>{1, 2, 3}, upper) * x + zero * y);
    CHECK(listed(y) == Floats{3, 5});
    run(y, zero * spmat(bad_packed, lower) * x + 2 * y);
    CHECK(listed(y) == Floats{6, 10});
    CHECK((zero * bad.row(0) * x).value() == 0);
    CHECK((zero * (bad.row(0) * x)).value() == 0);
    const auto bad_scalar = bad.row(0) * x;
    CHECK((-zero * bad_scalar).value() == 0);
    CHECK((2 * zero * bad_scalar).value() == 0);
    CHECK(listed(bad_scalar * (zero * x)) == Floats{0, 0});
    CHECK(listed((bad_scalar * P) * (zero * x)) == Floats{0, 0});
    CHECK(listed(not_a_number * -(zero * x)) == Floats{0, 0});
    CHECK(eval(zero * dft(bad.col(0))).at(1) == cfloat(0));
  }
}

// cuBLAS has other kernels for other sizes, and only some of them tell −0 from 0.
TEST_CASE_TEMPLATE("a zero of either sign drops the old result", T, float, double, cfloat) {
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    for (const Index n : {8, 127, 128}) {
      const Matrix<T> A = ones<T>(n, n);
      const Matrix<T> B = 2 * A;
      const Matrix<T> bad = not_a_number * A;
      Matrix<T> C = bad;
      const auto check = [&](const auto& part, const auto& e, Index expected) {
        C = bad;
        part = e;
        CHECK_MESSAGE(all_of(part == static_cast<float>(expected)), n);
      };
      const auto whole = C.block(0, 0, n, n);
      for (const float zero : {0.0F, -0.0F}) {
        check(whole, A * B + zero * C, 2 * n);
        check(whole, A * B - zero * C, 2 * n);
        check(whole, A * A.t() - zero * bad, n);
        check(C.col(0), A * B.col(0) - zero * C.col(0), 2 * n);
      }
    }
  }
}

TEST_CASE("a dropped term is not read") {
  const Matrix<float> A(4, 4);
  const Matrix<float> C;
  CHECK(explain(C, 0 * A * A * A + A % A).flops() < explain(C, A * A).flops());
  CHECK(explain(C, A + 0 * eval(A)).bytes() == 2 * 16 * 4);
}

TEST_CASE("zeros drop nothing from % and /, and NaN otherwise spreads") {
  const Vector<float> zeros{0};
  const Vector<float> bad{not_a_number};
  CHECK(std::isnan((zeros % bad).at(0)));
  CHECK(std::isnan((zeros / bad).at(0)));
  CHECK(std::isnan((0 / bad).at(0)));
  CHECK(std::isnan(((0 * zeros) % bad).at(0)));
  CHECK(std::isnan((not_a_number * zeros).at(0)));
  CHECK(std::isnan((zeros.t() * bad).value()));
}

TEST_CASE("one statement may meet any coefficients, in any order") {
  const Matrix<float> A{{0x1p100F, 0x1p100F}, {0, 0x1p100F}};
  const Matrix<float> small{{0x1p-100F, 0}, {0, 0x1p-100F}};
  const auto twice = [](float a, float b, const Matrix<float>& M) {
    return eval(a * (b * M)).at(0, 0);
  };
  const auto product = [](float a, float b, const Matrix<float>& M) {
    Matrix<float> C;
    run(C, (a * M) * (b * M) + M * 0);
    return C.at(0, 0);
  };
  for (int round = 0; round < 2; ++round) {
    CHECK(twice(2, 4, A) == 0x1p103F);
    CHECK(twice(0x1p-100F, 0x1p-100F, A) == 0x1p-100F);
    CHECK(twice(0, 4, A) == 0);
    CHECK(twice(0x1p100F, 0x1p100F, small) == 0x1p100F);
    CHECK(product(0x1p-100F, 0x1p-99F, A) == 2);
    CHECK(product(0x1p100F, 0x1p101F, small) == 2);
  }
}

TEST_CASE("a coefficient is not spread over a sum") {
  const Vector<float> x{3e38F};
  CHECK((2 * (x - x)).at(0) == 0);
}

}  // TEST_SUITE("coefficients")
