// Repeating, reshaping and stacking.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("shaping") {

using Floats = std::vector<float>;

TEST_CASE_TEMPLATE("repeated vectors join the one pass", T, float, cdouble) {
  for (const auto& [rows, cols] : {std::pair<Index, Index>{1, 5}, {64, 40}, {33, 70}, {4, 9000}}) {
    for (const Layout layout : layouts) {
      const TestMatrix<T> a(rows, cols, layout, Fit::tight);
      const TestMatrix<T> c(rows, cols, layout, Fit::tight);
      const TestVector<T> across(cols, -2);
      const TestVector<T> down(rows);
      const Plan plan = run(c.view, (a.view + each_row(2 * across.view)) % each_col(down.view.h()));
      const Reference shifted = a.value() + 2.0L * across.value().transpose().replicate(rows, 1);
      CHECK(c.holds(shifted.cwiseProduct(down.value().conjugate().replicate(1, cols))));
      CHECK(routines_of(plan) == Routines{Routine::fused});
    }
  }
}

TEST_CASE("a repeated vector takes its other size from whatever is near") {
  const Vector<float> x{1, 2, 3};
  const Vector<float> y{10, 20};
  Matrix<float> A(2, 1);
  run(A, each_row(x));
  CHECK(listed(A) == Floats{1, 2, 3, 1, 2, 3});
  CHECK(listed(each_row(x) + each_col(y)) == Floats{11, 12, 13, 21, 22, 23});
  CHECK(listed((A - each_row(x) / 2).t().row(2)) == Floats{1.5, 1.5});
  CHECK(listed((A + each_col(y)).diag()) == Floats{11, 22});
  CHECK(listed(A * each_row(y)) == Floats{60, 120, 60, 120});
  CHECK(listed(hstack(y, each_row(x))) == Floats{10, 1, 2, 3, 20, 1, 2, 3});
  CHECK_ERROR(A + each_row(y), ShapeError, "2×3", "any×2");
  CHECK_ERROR(sum(each_row(x)), ShapeError, "[sum]", "each_row");
  CHECK_ERROR(each_row(x).rows(), ShapeError, "any×3");
  CHECK_ERROR(eval(each_col(x)), ShapeError, "3×any");
}

TEST_CASE("a matrix may be changed by its own row") {
  const TestMatrix<float> a(300, 200);
  run(a.view, a.view - each_row(a.view.row(0)));
  CHECK(a.holds(a.value().rowwise() - a.value().lazy().row(0)));
}

TEST_CASE("reshape counts column by column in any layout") {
  for (const Layout layout : layouts) {
    for (const Fit fit : {Fit::tight, Fit::padded}) {
      const TestMatrix<cfloat> a(6, 10, layout, fit);
      const TestMatrix<cfloat> c(15, 4, row_major);
      run(c.view, reshape(a.view % a.view + eye(), 4, 15).h() + 1);
      const Reference before = a.value().cwiseProduct(a.value()) + Reference::Identity(6, 10);
      CHECK(c.holds((before.reshaped(4, 15).adjoint().array() + 1.0L).matrix()));

      const Plan plain = run(c.view, 2 * reshape(a.view % a.view, 15, 4));
      CHECK((plain.temporary_bytes() == 0) == (layout == col_major && fit == Fit::tight));
    }
  }
}

TEST_CASE("a reshaped vector is a view") {
  Vector<float> x{1, 2, 3, 4, 5, 6};
  Vector<float> y;
  CHECK(routines_of(run(y, reshape(x, 3, 2) * x.segment(0, 2))) == Routines{Routine::gemv});
  CHECK(listed(y) == Floats{9, 12, 15});
  CHECK(listed(reshape(x.reversed(), 2, 3)) == Floats{6, 4, 2, 5, 3, 1});
  run(x, reshape(reshape(x, 2, 3).t(), 6, 1).col(0));
  CHECK(listed(x) == Floats{1, 3, 5, 2, 4, 6});
  CHECK_ERROR(reshape(x, 4, 2), ShapeError, "6×1", "4×2");
  CHECK_ERROR(reshape(x, -2, -3), ShapeError, "reshape");
}

TEST_CASE("stacked pieces are computed where they belong") {
  const Matrix<float> P{{1, 2}, {3, 4}};
  const Vector<float> x{5, 6};
  for (const Layout layout : layouts) {
    Matrix<float> C(0, 0, layout);
    CHECK(run(C, hstack(P * P, x, P % P, Matrix<float>(2, 0))).temporary_bytes() == 0);
    CHECK(listed(C) == Floats{7, 10, 5, 1, 4, 15, 22, 6, 9, 16});
    run(C, vstack(hstack(P, P * x), ones<float>(1, 3)).t());
    CHECK(listed(C) == Floats{1, 3, 1, 2, 4, 1, 17, 39, 1});
  }
  const Vector<cfloat> joined = conj(vstack(x, sum(P), dft(x) * cfloat(0, 1)));
  CHECK(listed(joined) == std::vector<cfloat>{5, 6, 10, {0, -11}, {0, 1}});
  CHECK(listed(2 * hstack(x.t(), x.t()).segment(1, 2)) == Floats{12, 10});
  CHECK_ERROR(hstack(P, x.t()), ShapeError, "hstack", "2×2", "1×2");
  CHECK_ERROR(vstack(P, x), ShapeError, "vstack", "2×2", "2×1");
}

TEST_CASE("a stack may overlap its destination") {
  Matrix<float> P{{1, 2}, {3, 4}};
  run(P, vstack(P.row(1), P.row(0)));
  CHECK(listed(P) == Floats{3, 4, 1, 2});
  run(P, hstack(P, P));
  CHECK(listed(P) == Floats{3, 4, 3, 4, 1, 2, 1, 2});
}

TEST_CASE("flipud and fliplr reverse the rows and the columns") {
  Matrix<float> A{{1, 2, 3}, {4, 5, 6}};
  CHECK(listed(flipud(A)) == Floats{4, 5, 6, 1, 2, 3});
  CHECK(listed(fliplr(A + 1)) == Floats{4, 3, 2, 7, 6, 5});
  CHECK(listed(flipud(A.col(0))) == Floats{4, 1});
  CHECK(listed(flipud(A.row(0))) == Floats{1, 2, 3});
  CHECK(listed(fliplr(eye<float>(2)) * A) == listed(flipud(A)));
  CHECK(listed(fliplr(A * A.t())) == Floats{32, 14, 77, 32});
  CHECK(flipud(Matrix<float>(0, 3)).to_host().empty());
  CHECK_ERROR(flipud(each_row(A.col(0))), ShapeError, "flipud");
  run(A, flipud(fliplr(A)));
  CHECK(listed(A) == Floats{6, 5, 4, 3, 2, 1});
}

}  // TEST_SUITE("shaping")
