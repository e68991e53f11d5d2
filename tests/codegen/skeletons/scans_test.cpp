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

TEST_CASE("a formula on each side shares the scan's kernel") {
  const Matrix<float> A = cast<float>(randi(-4, 5, 700, 300, Seed{1}));
  for (const Axis axis : {per_row, per_col}) {
    const Matrix<float> sums = cumsum(eval(2 * A), axis);
    Matrix<float> B;
    CHECK(routines_of(run(B, abs(cumsum(2 * A, axis)).t() - A.t())) == Routines{Routine::scan});
    CHECK(all_of(B == abs(sums.t()) - A.t()).value());
    CHECK(all_of(cumsum(roll(A, 1, 1), axis) == eval(cumsum(eval(roll(A, 1, 1)), axis))).value());
  }
}

TEST_CASE("long lines, whose patches meet on several levels") {
  for (const auto [rows, cols] :
       {std::array<Index, 2>{2200000, 1}, {600001, 2}, {8, 300000}, {64, 40000}}) {
    INFO(rows, "×", cols);
    const Axis axis = rows > cols ? per_col : per_row;
    const auto counted = [&] {
      return eval(
          where(axis == per_col, each_col(arange<float>(rows)), each_row(arange<float>(cols))) + 1);
    };
    CHECK(all_of(eval(cumsum(eval(ones<float>(rows, cols)), axis)) == counted()).value());
    const Matrix<double> noise = randn<double>(rows, cols, Seed{1});
    CHECK(all_of(eval(cumsum(noise, axis)) == eval(cumsum(noise, axis))).value());
  }
}

TEST_CASE("a running product overflows only where its result does") {
  Vector<double> x;
  run(x, cumprod(Vector<double>{2, -3, 0.5, 0, 7}));
  CHECK(listed(x) == std::vector<double>{2, -6, -3, 0, 0});
  CHECK(listed(cumprod(Matrix<Index>{{2, 3}, {4, 5}}, per_row)) == std::vector<Index>{2, 6, 4, 20});
  CHECK(listed(cumprod(Vector<cfloat>{{0, 1}, {0, 2}})) == std::vector<cfloat>{{0, 1}, -2});
  x = ones<double>(30000);
  x.set(0, 0x1p-1000);
  x.segment(20000, 2) = 0x1p900;
  CHECK(eval(cumprod(x)).at(29999) == 0x1p800);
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
