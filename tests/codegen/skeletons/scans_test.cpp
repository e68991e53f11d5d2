#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("scans") {

namespace {

Reference summed_down(Reference terms) {
  for (Index i = 1; i < terms.rows(); ++i) {
    terms.lazy().row(i) += terms.lazy().row(i - 1);
  }
  return terms;
}

}  // namespace

TEST_CASE_TEMPLATE("running sums along either axis, in every layout", T, float, cdouble) {
  constexpr std::array<std::pair<Index, Index>, 6> shapes{
      {{1, 1}, {7, 40}, {33, 65}, {1025, 31}, {3, 20000}, {300, 516}}};
  for (const auto& [rows, cols] : shapes) {
    for (const Layout layout : layouts) {
      INFO(rows, "×", cols);
      const TestMatrix<T> a(rows, cols, layout, Fit::padded);
      Matrix<T> sums(rows, cols, layout);
      CHECK(routines_of(run(sums, cumsum(a.view, per_col))) == Routines{Routine::scan});
      CHECK(agree(reference_of(sums), summed_down(a.value())));
      run(sums, cumsum(a.view, per_row));
      CHECK(agree(reference_of(sums), summed_down(a.value().transpose()).transpose()));
      CHECK(agree(reference_of(eval(cumsum(a.view.h(), per_row).t())),
                  summed_down(a.value()).conjugate()));
    }
  }
}

TEST_CASE("a vector needs no axis, and formulas go in and out") {
  using Floats = std::vector<float>;
  Vector<float> x{1, 2, 3, 4};
  CHECK(listed(cumsum(x)) == Floats{1, 3, 6, 10});
  CHECK(listed(cumsum(x.t())) == Floats{1, 3, 6, 10});
  CHECK(listed(cumsum(x % x) - cumsum(x).t().t()) == Floats{0, 2, 8, 20});
  CHECK(listed(cumsum(x).segment(1, 2)) == Floats{3, 6});
  CHECK(listed(cumsum(x > 1.5)) == std::vector<Index>{0, 1, 2, 3});
  CHECK(cumsum(Vector<float>(0)).to_host().empty());
  x.segment(1, 3) = cumsum(x.segment(0, 3));
  CHECK(listed(x) == Floats{1, 1, 3, 6});
  x = cumsum(x);
  CHECK(listed(x) == Floats{1, 2, 5, 11});
}

TEST_CASE("diff undoes a running sum") {
  using Floats = std::vector<float>;
  const Vector<float> x{1, 4, 9, 16};
  CHECK(listed(diff(x)) == Floats{3, 5, 7});
  CHECK(listed(diff(diff(x.t()))) == Floats{2, 2});
  CHECK(listed(diff(cumsum(x))) == Floats{4, 9, 16});
  CHECK(listed(diff(x > 5)) == std::vector<Index>{0, 1, 0});
  CHECK(diff(x.segment(0, 1)).size() == 0);
  CHECK(diff(x.segment(0, 0)).size() == 0);

  Matrix<float> A{{1, 2, 4}, {8, 16, 32}};
  CHECK(listed(diff(A, per_row)) == Floats{1, 2, 8, 16});
  CHECK(listed(diff(A, per_col)) == Floats{7, 14, 28});
  CHECK(routines_of(run(A.block(0, 1, 2, 2), diff(A % A, per_row))).front() == Routine::fused);
  CHECK(listed(A) == Floats{1, 3, 12, 8, 192, 768});
}

TEST_CASE("a running sum counts on past its type's last whole number") {
  Vector<float> x = ones<float>(100000);
  x.set(0, 0x1p24F);
  CHECK(eval(cumsum(x)).at(99998) == 0x1p24F + 99998);
  const Vector<float16> halves = cumsum(ones<float16>(5000));
  CHECK(static_cast<float>(halves.at(4999)) == 5000);
}

TEST_CASE("an infinity spoils only the sums that hold it") {
  Vector<float> x = ones<float>(5000);
  x.set(3000, infinity);
  CHECK(count(isinf(cumsum(x))).value() == 2000);
  CHECK(eval(cumsum(x)).at(2999) == 3000);
}

}  // TEST_SUITE("scans")
