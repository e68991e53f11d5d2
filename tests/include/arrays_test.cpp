// Construction, ownership and host access.
#include "support/support.hpp"

#include <iomanip>
#include <sstream>

using namespace lazuli;
using namespace support;

TEST_SUITE("arrays") {

using Floats = std::vector<float>;

TEST_CASE_TEMPLATE("new arrays hold zeros", T, ALL_ELEMENT_TYPES) {
  {
    Matrix<T> dirty(3, 2);  // so that the pool has something other than zeros to hand out
    dirty.fill(7);
  }
  CHECK(Matrix<T>(3, 2).to_host() == std::vector<T>(6));
  CHECK(Vector<T>(4).to_host() == std::vector<T>(4));
  CHECK(Scalar<T>().value() == T{});
  CHECK(Matrix<T>().size() == 0);
  CHECK(Vector<T>().cols() == 1);
}

TEST_CASE("rows are read as written, in either layout") {
  for (const Layout layout : layouts) {
    const Matrix<float> A({{1, 2, 3}, {4, 5, 6}}, layout);
    CHECK(A.layout() == layout);
    CHECK(A.ld() == (layout == row_major ? 3 : 2));
    CHECK(A.at(0, 2) == 3);
    CHECK(A.to_host() == Floats{1, 4, 2, 5, 3, 6});
    CHECK(A.to_host(row_major) == Floats{1, 2, 3, 4, 5, 6});
  }
  CHECK(listed(Vector<float>{5}) == Floats{5});
  CHECK(listed(Vector<float>(Floats{1, 2})) == Floats{1, 2});
  CHECK(Matrix<cfloat>{{{1, 1}, 2}, {0, {0, 1}}}.at(1, 1) == cfloat(0, 1));
  CHECK_ERROR((Matrix<float>{{1, 2}, {3}}), ShapeError, "row 1 has 1", "row 0 has 2");
}

TEST_CASE("assigning a list keeps the layout") {
  Matrix<float> A(1, 1, row_major);
  A = {{1, 2}, {3, 4}};
  CHECK(A.layout() == row_major);
  CHECK(listed(A) == Floats{1, 2, 3, 4});
  Vector<float> x;
  x = {1, 2, 3};
  CHECK(x.device() == default_device());
  CHECK(listed(x) == Floats{1, 2, 3});
}

TEST_CASE("copies are deep") {
  Matrix<float> A({{1, 2}}, row_major);
  const Matrix<float> B = A;
  Matrix<float> C;
  C = A;
  A.set(0, 0, 9);
  CHECK(listed(B) == Floats{1, 2});
  CHECK(listed(C) == Floats{1, 2});
  CHECK(B.layout() == row_major);
  CHECK(C.layout() == col_major);

  Scalar<float> s = 2;
  const Scalar<float> t = s;
  s = 3;
  CHECK(t.value() == 2);
}

// NOLINTBEGIN(bugprone-use-after-move): that state is under test
TEST_CASE("a move takes buffer and layout, and leaves an array that can be used again") {
  Matrix<float> A({{1, 2}, {3, 4}}, row_major);
  const float* buffer = A.data();
  Matrix<float> B(2, 2);
  B = std::move(A);
  CHECK(B.data() == buffer);
  CHECK(B.layout() == row_major);
  CHECK(A.size() == 0);
  A = 2 * B;
  CHECK(listed(A) == Floats{2, 4, 6, 8});

  Scalar<float> s = 2;
  const Scalar<float> t = std::move(s);
  CHECK_ERROR(s * B, ShapeError, "moved from");
  s = 5;
  CHECK((s + t).value() == 7);
}
// NOLINTEND(bugprone-use-after-move)

TEST_CASE("assignment resizes, and an unchanged shape keeps the buffer") {
  const Matrix<float> R{{1, 2, 3}, {4, 5, 6}};
  Matrix<float> C(2, 3, row_major);
  const float* buffer = C.data();
  C = 2 * R;
  CHECK(C.data() == buffer);
  C = R.t();
  CHECK(C.rows() == 3);
  CHECK(C.layout() == row_major);
  C = R.col(1);
  CHECK(listed(C) == Floats{2, 5});
}

TEST_CASE("a formula reads values when it runs, until its array changes shape") {
  Matrix<float> A{{1, 2}};
  Scalar<float> s;
  const auto e = s * A;
  s = {3};
  A.set(0, 1, 5);
  CHECK(listed(e) == Floats{3, 15});
  const auto row = A.row(0);
  A = Matrix<float>(4, 4) + 1;
  CHECK_ERROR(eval(e), Error, "[stale]");
  CHECK_ERROR(eval(row), Error, "[stale]");
}

TEST_CASE("compound assignment") {
  Matrix<float> A{{1, 2}, {3, 4}};
  A += +A;
  A -= 1;
  CHECK(listed(A) == Floats{1, 3, 5, 7});
  A *= Matrix<float>{{1}, {1}};
  CHECK(listed(A) == Floats{4, 12});
  A /= 4;
  A %= A;
  A.row(1) *= 2;
  CHECK(listed(A) == Floats{1, 18});
}

TEST_CASE("eval gives the array of the formula's rank") {
  const Matrix<float> P{{1, 2}, {3, 4}};
  const Vector<float> x{1, 1};
  static_assert(std::same_as<decltype(eval(P * P)), Matrix<float>>);
  static_assert(std::same_as<decltype(eval(P * x)), Vector<float>>);
  static_assert(std::same_as<decltype(eval(x.t() * P)), RowVector<float>>);
  static_assert(std::same_as<decltype(eval(x.t() * x)), Scalar<float>>);
  CHECK(listed(eval(x.t() * P)) == Floats{4, 6});
  CHECK(eval(P).data() != P.data());
}

TEST_CASE("bad sizes and indices are refused") {
  Matrix<float> A(2, 3);
  CHECK_ERROR(Matrix<float>(-1, 2), ShapeError, "-1×2");
  CHECK_ERROR(Matrix<float>(Index{1} << 40, Index{1} << 40), OutOfMemory, "64 bits");
  CHECK_ERROR(Matrix<float>(1 << 22, 1 << 22), OutOfMemory, "70368744177664 bytes");
  CHECK_ERROR(A.at(2, 0), ShapeError, "(2, 0)", "2×3");
  CHECK_ERROR(A.set(0, -1, 1), ShapeError, "(0, -1)");
  CHECK_ERROR(Vector<float>(3).at(3), ShapeError, "3×1");
}

TEST_CASE("a statement that runs out of memory leaves its destination alone") {
  const Vector<float> x(1 << 22);
  Matrix<float> C{{1, 2}};
  CHECK_ERROR(C = x * x.t(), OutOfMemory, "bytes");
  CHECK(listed(C + 1) == Floats{2, 3});
}

TEST_CASE("printing aligns columns and follows the stream") {
  std::ostringstream out;  // NOLINT(misc-const-correctness): it is written to
  out << Matrix<float>{{1, 200}, {-30, 4}} << '\n'
      << std::fixed << std::setprecision(1) << Vector<float>{1, 2}.t() / 4.0;
  CHECK(out.str() == "  1 200\n-30   4\n0.2 0.5");
}

}  // TEST_SUITE("arrays")
