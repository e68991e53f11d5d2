// alpha*op(A) + beta*op(B)
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("sums") {

TEST_CASE_TEMPLATE("one geam and no temporary, in every layout", T, ALL_ELEMENT_TYPES) {
  const T alpha = coefficient<T>(2, -1);
  const T beta = coefficient<T>(-3, 2);
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    for (int mix = 0; mix < 8; ++mix) {
      CAPTURE(mix);
      const TestMatrix<T> a(37, 70, layouts[mix % 2]);
      const TestMatrix<T> b(70, 37, layouts[mix / 2 % 2]);
      const TestMatrix<T> c(37, 70, layouts[mix / 4]);
      const auto check = [&](const auto& e, const Reference& expected) {
        const Plan plan = run(c.view, e);
        CHECK(c.holds(expected));
        CHECK(routines_of(plan) == Routines{Routine::geam});
        CHECK(plan.temporary_bytes() == 0);
        CHECK((plan.source().empty() || detail::is_complex_v<T>));
      };
      const Reference A = Wide(alpha) * a.value();
      const Reference B = b.value().transpose();
      check(alpha * a.view + b.view.t() * beta, A + Wide(beta) * B);
      check(-(a.view.t() * 2).t(), -2.0L * a.value());
      check(b.view.h() - alpha * a.view, B.conjugate() - A);
      check(b.view.t(), B);
      check(c.view * 2 - (-a.view), 2.0L * B + a.value());
    }
  }
}

TEST_CASE("complex sums reach cuBLAS when it is asked for") {
  const Scope scope{Kernels::vendor};
  const TestMatrix<cfloat> a(3, 5);
  const TestMatrix<cfloat> c(5, 3);
  CHECK(run(c.view, cfloat(0, 2) * a.view.h()).steps().front().provider == "cublasCgeam");
  CHECK(c.holds(Wide(0, 2) * a.value().adjoint()));
}

TEST_CASE("cuBLAS is not asked to conjugate in place, which it refuses") {
  const Scope scope{Kernels::vendor};
  Vector<cfloat> z{{1, 2}, {3, 4}};
  CHECK(run(z, conj(z)).steps().front().provider == "generated kernel");
  CHECK(listed(z) == std::vector<cfloat>{{1, -2}, {3, -4}});
  Vector<cfloat> y;
  CHECK(run(y, conj(dft(z)) + z).steps().back().provider == "generated kernel");
  CHECK(listed(y) == std::vector<cfloat>{{5, 4}, {1, -6}});
}

TEST_CASE("vectors with any increment") {
  for (const Index size : {1, 5, 70'001}) {
    for (const Index inc : {1, 3, -1, -2}) {
      CAPTURE(size);
      CAPTURE(inc);
      const TestVector<float> x(size, inc);
      const TestVector<float> y(size, inc == 3 ? 1 : 2);
      CHECK(routines_of(run(y.view, 2 * x.view - y.view)) == Routines{Routine::geam});
      CHECK(y.holds(2.0L * x.value() - y.value()));
      run(x.view, x.view * 3);
      CHECK(x.holds(3.0L * x.value()));
    }
  }
}

TEST_CASE("a transpose moves infinities and signed zeros untouched") {
  const Matrix<cfloat> Z{{{infinity, 1}, 2}, {3, 4}};
  CHECK(eval(Z.t()).at(0, 0) == cfloat(infinity, 1));
  CHECK(eval(2 * Z + Z).at(0, 0) == cfloat(infinity, 3));
  CHECK(std::signbit(eval(Matrix<float>{{1, -0.0F}, {3, 4}}.t()).at(1, 0)));
}

TEST_CASE("shapes must agree") {
  const Matrix<float> R(2, 3);
  CHECK_ERROR(R + R.t(), ShapeError, "add", "2×3", "3×2");
  CHECK_ERROR(Vector<float>(2) % Vector<float>(3), ShapeError, "multiply", "2×1", "3×1");
}

}  // TEST_SUITE("sums")
