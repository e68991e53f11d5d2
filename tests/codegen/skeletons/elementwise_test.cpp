// Trees that become one generated kernel.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("elementwise") {

TEST_CASE_TEMPLATE("one kernel at the edges of vectors, blocks and tiles", T, ALL_ELEMENT_TYPES) {
  const std::array<std::pair<Index, Index>, 7> shapes{
      {{1, 1}, {1, 9}, {3, 300}, {64, 64}, {65, 33}, {1028, 5}, {130, 600}}};
  for (const auto& [rows, cols] : shapes) {
    for (const Fit fit : {Fit::tight, Fit::padded}) {
      for (const Layout layout : layouts) {
        INFO(rows, "×", cols, " ", static_cast<int>(fit), " ", static_cast<int>(layout));
        const TestMatrix<T> a(rows, cols, layout, fit);
        const TestMatrix<T> b(rows, cols, col_major, fit);
        const TestMatrix<T> d(cols, rows, row_major, fit);
        const TestMatrix<T> c(rows, cols, layout, fit);
        const Plan plan = run(c.view, 2 * a.view + b.view - d.view.h() % a.view);
        CHECK(c.holds(2.0L * a.value() + b.value() - d.value().adjoint().cwiseProduct(a.value())));
        CHECK(routines_of(plan) == Routines{Routine::fused});
        CHECK(plan.steps().front().inputs.size() == 3);
        CHECK(plan.temporary_bytes() == 0);
      }
    }
  }
}

// Two columns of the widest elements take all the 48 KiB of shared memory that a launch may ask
// for.
TEST_CASE_TEMPLATE("thin and odd transposes", T, float, cdouble) {
  for (const auto& [rows, cols] :
       {std::pair<Index, Index>{2, 20000}, {20000, 2}, {3, 12001}, {9000, 4}, {257, 259}}) {
    const TestMatrix<T> a(rows, cols, col_major, Fit::tight);
    const TestMatrix<T> c(cols, rows, col_major, Fit::tight);
    run(c.view, a.view.t() + 1);
    CHECK(c.holds(a.value().transpose().array() + 1.0L));
  }
}

TEST_CASE("aligned blocks move 16 bytes at a time") {
  Matrix<float> M(16, 8);
  M += 1;
  const Plan plan = run(M.block(4, 1, 8, 2), M.block(8, 4, 8, 2) + 2);
  CHECK(plan.source().find("Patch<64, 4, 4, ") != std::string::npos);
  CHECK(reference_of(M).sum() == Wide(16 * 8 + 2 * 16));
  CHECK(M.at(4, 1) == 3);
}

TEST_CASE_TEMPLATE("scalars on either side", T, ALL_ELEMENT_TYPES) {
  const Vector<T> x{1, 2, 4};
  const Scalar<T> s = 8;
  Vector<T> y;
  run(y, (1 - x) + (x + 3) + 8 / x + x / 0.5 - (s - x) + s / x + (x.t() * x) * x);
  CHECK(listed(y) == std::vector<T>{36, 52, 96});
}

TEST_CASE("real and complex mix") {
  const TestMatrix<float> a(20, 33);
  const TestMatrix<cfloat> z(20, 33, row_major);
  const TestMatrix<cfloat> c(20, 33);
  run(c.view, a.view % conj(z.view) - cdouble(0, 2) * a.view + (a.view - z.view));
  CHECK(c.holds(a.value().cwiseProduct(z.value().conjugate()) - Wide(0, 2) * a.value() + a.value() -
                z.value()));
  run(c.view, conj(cfloat(1, 2) * a.view));
  CHECK(c.holds(Wide(1, -2) * a.value()));
  run(c.view, a.view);
  CHECK(c.holds(a.value()));
}

TEST_CASE("scalars take the array's precision") {
  const Vector<float> x{3};
  const Scalar<double> tenth = 0.1;
  static_assert(std::same_as<decltype(0.1 * x)::value_type, float>);
  static_assert(std::same_as<decltype(tenth * x)::value_type, float>);
  Vector<float> y;
  run(y, tenth * x);
  CHECK(y.at(0) == 0.1F * 3);
  CHECK((Scalar<float>(0.1F) * Vector<double>{1}).at(0) == double{0.1F});
}

TEST_CASE("each operation rounds as it is written") {
  const TestVector<float> a(1000, 1, Data::fractions);
  const TestVector<float> b(1000, 1, Data::fractions);
  Vector<float> y;
  run(y, 0.3 * (a.view % b.view + a.view) / 7);
  std::vector<float> expected = a.view.to_host();
  const std::vector<float> factors = b.view.to_host();
  for (std::size_t k = 0; k < expected.size(); ++k) {
    const volatile float product = expected[k] * factors[k];  // which forbids a fused multiply-add
    expected[k] = 0.3F * (product + expected[k]) / 7;
  }
  CHECK(y.to_host() == expected);
}

TEST_CASE("complex division does not overflow early") {
  for (const float size : {1e-30F, 1.0F, 1e30F}) {
    Vector<cfloat> a(8);
    Vector<cfloat> b(8);
    a.fill(cfloat(-5 * size, 10 * size));
    b.fill(cfloat(3 * size, 4 * size));
    run(a, a / b);
    CHECK(std::abs(a.at(0) - cfloat(1, 2)) < 8 * epsilon<float>);
  }
}

}  // TEST_SUITE("elementwise")
