// Parts of arrays and of formulas, and the user's own memory.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("views") {

using Floats = std::vector<float>;

TEST_CASE("parts of an array read and write its elements") {
  for (const Layout layout : layouts) {
    Matrix<float> M({{1, 2, 3}, {4, 5, 6}, {7, 8, 9}}, layout);
    CHECK(listed(M.block(1, 0, 2, 2)) == Floats{4, 5, 7, 8});
    CHECK(listed(M.row(1).reversed().segment(0, 2)) == Floats{6, 5});
    CHECK(listed(M.block(0, 1, 3, 2).diag()) == Floats{2, 6});
    CHECK(M.block(1, 1, 2, 2).ld() == 3);
    CHECK(M.row(0).inc() == (layout == row_major ? 1 : 3));

    M.diag().fill(0);
    M.row(0) = M.col(0).t();
    M.col(2).set(1, -1);
    CHECK(listed(M) == Floats{0, 4, 7, 4, 0, -1, 7, 8, 0});
  }
}

TEST_CASE("assigning to a view writes, swap exchanges, rebind re-points") {
  Matrix<float> M{{1, 2}, {3, 4}, {5, 6}};
  auto first = M.row(0);
  auto last = M.row(2);
  using std::swap;
  swap(first, last);
  CHECK(listed(M) == Floats{5, 6, 3, 4, 1, 2});
  first.copy_from(last);
  first.rebind(M.row(1));
  first.fill(0);
  M.col(1).reversed() = {9, 8, 7};
  CHECK(listed(M) == Floats{1, 7, 0, 8, 1, 9});
  CHECK_ERROR((M.col(1) = {1, 2}), ShapeError, "3×1", "2×1");
}

TEST_CASE("constness follows the array") {
  Matrix<float> A(2, 2);  // NOLINT(misc-const-correctness): both forms are under test
  static_assert(std::same_as<decltype(A.col(0)), VectorView<float>>);
  static_assert(std::same_as<decltype(std::as_const(A).col(0)), VectorView<const float>>);
  static_assert(!std::convertible_to<const Matrix<float>&, MatrixView<float>>);
  static_assert(!std::convertible_to<MatrixView<const float>, MatrixView<float>>);
  static_assert(!std::is_assignable_v<decltype(A + A), Matrix<float>>);
  const MatrixView<float> whole = A;
  const MatrixView<const float> read_only = whole;
  whole.fill(1);
  CHECK(read_only.at(1, 1) == 1);
}

TEST_CASE("a negative increment starts at the lowest address, as in BLAS") {
  Vector<float> memory{1, 2, 3, 4, 5};
  const auto x = vector_view(memory.data(), 3, -2);
  CHECK(x.device() == memory.device());
  CHECK(listed(x) == Floats{5, 3, 1});
  CHECK(x.data() == memory.data());
  CHECK(memory.reversed().inc() == -1);
}

TEST_CASE("a read-only view may overlap itself") {
  const Vector<float> signal{1, 2, 3, 4, 5};
  const auto frames = matrix_view(signal.data(), 3, 3, col_major, 1);
  CHECK(frames.to_host() == Floats{1, 2, 3, 2, 3, 4, 3, 4, 5});
  CHECK(listed(frames * Vector<float>{1, 0, 1}) == Floats{4, 6, 8});
  CHECK(listed(frames * vector_view(signal.data(), 3, 0)) == Floats{6, 9, 12});
  CHECK(listed(frames * frames) == Floats{14, 20, 26, 20, 29, 38, 26, 38, 50});
}

TEST_CASE("an empty view at either end of an array is on that array's device") {
  for (const Device device : {default_device(), Device::cpu()}) {
    Vector<double> x({1, 2, 3}, device);
    for (const Index start : {0, 3}) {
      const auto nothing = vector_view(x.data() + start, 0);
      CHECK(nothing.device() == device);
      const Scalar<double> total = sum(nothing);
      CHECK(sum(x + total).value() == 6);
    }
  }
}

TEST_CASE("views that make no sense are refused") {
  Matrix<float> A{{1, 2, 3}, {4, 5, 6}};
  float* const null = nullptr;
  CHECK_ERROR(matrix_view(A.data(), 2, 3, row_major, 2), ShapeError, "ld >= 3");
  CHECK_ERROR(matrix_view(null, 2, 2), ShapeError, "null");
  CHECK_ERROR(vector_view(A.data(), -1), ShapeError, "negative");
  CHECK_ERROR(vector_view(A.data(), 4, Index{1} << 62), ShapeError, "2^56");
  CHECK_ERROR(A.block(1, 1, 2, 1), ShapeError, "block", "2×1", "2×3");
  CHECK_ERROR(A.block(1, 0, std::numeric_limits<Index>::max(), 1), ShapeError, "block");
  CHECK_ERROR((A + A).row(2), ShapeError, "row");
  CHECK_ERROR(A.col(0).segment(1, 2), ShapeError, "segment");
  CHECK_ERROR(A.block(0, 0, 2, 2) = A, ShapeError, "2×2", "2×3");
  CHECK(listed(A) == Floats{1, 2, 3, 4, 5, 6});
  CHECK(Matrix<float>(matrix_view(null, 0, 3) * A.t()).cols() == 2);
}

TEST_CASE_TEMPLATE("parts of formulas", T, float, cdouble) {
  const TestMatrix<T> a(5, 7);
  const TestMatrix<T> b(7, 5, row_major);
  const TestVector<T> x(7, -2);
  const auto A = a.view;
  const auto B = b.view;
  const Reference sum = 2.0L * a.value() - b.value().adjoint();
  const Reference product = a.value() * b.value();
  const Reference Ax = a.value() * x.value();

  CHECK(agree(reference_of((2 * A - B.h()).block(1, 2, 3, 4)), sum.block(1, 2, 3, 4)));
  CHECK(agree(reference_of((2 * A - B.h()).row(3).reversed()), sum.row(3).reverse()));
  CHECK(agree(reference_of((2 * A - B.h()).diag()), sum.diagonal()));
  CHECK(agree(reference_of((A * B).block(1, 2, 3, 2)), product.block(1, 2, 3, 2)));
  CHECK(agree(reference_of((A * B).t().row(1)), product.col(1).transpose()));
  CHECK(agree(reference_of((A * B).diag().h()), product.diagonal().adjoint()));
  CHECK(agree(reference_of((A * B).diag().segment(1, 3)), product.diagonal().segment(1, 3)));
  CHECK(agree(reference_of((A * x.view).reversed()), Ax.reverse()));
  CHECK(agree(reference_of((x.view * A.row(0)).row(2)), x.value()(2) * a.value().row(0)));
  CHECK(Wide((A * B).at(4, 1)) == product(4, 1));

  const Vector<T> y;
  CHECK(explain(y, (A * B).col(2)).flops() == explain(y, A * x.view).flops());
}

}  // TEST_SUITE("views")
