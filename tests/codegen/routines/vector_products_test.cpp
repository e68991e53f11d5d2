// Products with a vector that run as a reduction.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("vector_products") {

using Floats = std::vector<float>;

TEST_CASE_TEMPLATE("a matrix that is a formula is never stored", T, float, cdouble) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>{1, 6}, {37, 21}, {520, 260}}) {
    for (int mix = 0; mix < 4; ++mix) {
      const Scope scope{kernel_choices[mix % 2]};
      const TestMatrix<T> a(rows, cols, layouts[mix % 2], Fit::tight);
      const TestMatrix<T> b(rows, cols, layouts[mix / 2], Fit::tight);
      const TestVector<T> x(cols, -3);
      const TestVector<T> y(rows, 2);
      const TestVector<T> z(cols);
      const Reference matrix = a.value() + b.value();

      const Plan plan = run(y.view, 2 * (a.view + b.view) * x.view - y.view);
      const Reference product = 2.0L * matrix * x.value() - y.value();
      CHECK(y.holds(product));
      CHECK(plan.steps().size() == 1);
      CHECK(plan.temporary_bytes() == 0);

      CHECK(run(z.view, (y.view.h() * (a.view + b.view)).h()).temporary_bytes() == 0);
      CHECK(z.holds(matrix.adjoint() * product));
    }
  }
}

TEST_CASE("nor is it stored in a chain") {
  const TestMatrix<float> a(50, 50);
  const TestVector<float> x(50);
  const Reference square = a.value().cwiseProduct(a.value());
  Vector<float> y;
  CHECK(run(y, (a.view % a.view) * a.view * (a.view + eye()) * x.view).temporary_bytes() < 50 * 50);
  CHECK(agree(reference_of(y), square * a.value() * (a.value() * x.value() + x.value())));
  Scalar<float> s;
  CHECK(run(s, x.view.t() * (a.view % a.view) * x.view).temporary_bytes() < 50 * 50);
  CHECK(Wide(s.value()) == (x.value().transpose() * square * x.value())(0));
}

TEST_CASE("the vector may be the destination") {
  const TestMatrix<float> a(700, 700);
  const TestVector<float> x(700);
  run(x.view, (a.view + a.view.t()) * x.view);
  CHECK(x.holds((a.value() + a.value().transpose()) * x.value()));
}

TEST_CASE("Scalar coefficients and the work that follows share the product's kernel") {
  const Matrix<float> P{{1, 2}, {3, 4}};
  const Vector<float> x{1, -1};
  const Scalar<float> alpha = 2;
  Vector<float> y{10, 1};
  Plan plan = run(y, alpha * P * x + (alpha + 1) * y);
  CHECK(listed(y) == Floats{28, 1});
  CHECK(routines_of(plan) == Routines{Routine::gemv});
  plan = run(y, relu(P * x + y / 2));
  CHECK(listed(y) == Floats{13, 0});
  CHECK(routines_of(plan) == Routines{Routine::gemv});

  const Scope scope{Kernels::vendor};
  CHECK(run(y, abs(P * x)).steps().front().provider == "cublasSgemv");
  CHECK(listed(y) == Floats{1, 1});
}

TEST_CASE("a real matrix is not copied to meet a complex vector") {
  const TestMatrix<float> a(30, 20);
  const TestVector<cfloat> z(20);
  const TestVector<cfloat> y(30);
  CHECK(run(y.view, a.view * z.view).temporary_bytes() == 0);
  CHECK(y.holds(a.value() * z.value()));
}

}  // TEST_SUITE("vector_products")
