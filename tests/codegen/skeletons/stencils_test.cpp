#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("stencils") {

namespace {

using Floats = std::vector<float>;

constexpr std::array edges{Edge::zero, Edge::nearest, Edge::mirror, Edge::wrap};

// Walks back into the line a step at a time, or gives -1.
Index inside(Index i, Index n, Edge edge) {
  while (edge != Edge::zero && (i < 0 || i >= n)) {
    if (edge == Edge::nearest || n == 1) {
      i = i < 0 ? 0 : n - 1;
    } else if (edge == Edge::mirror) {
      i = i < 0 ? -i : 2 * (n - 1) - i;
    } else {
      i += i < 0 ? n : -n;
    }
  }
  return i < n ? i : -1;
}

Reference moved(const Reference& a, Index rows, Index cols, Index down, Index right, Edge edge) {
  return Reference::NullaryExpr(rows, cols, [&](Index i, Index j) {
    const Index row = inside(i - down, a.rows(), edge);
    const Index col = inside(j - right, a.cols(), edge);
    return row < 0 || col < 0 ? Wide{} : a(row, col);
  });
}

Reference convolved(const Reference& a, const Reference& h) {
  Reference full = Reference::Zero(a.rows() + h.rows() - 1, a.cols() + h.cols() - 1);
  for (Index q = 0; q < h.cols(); ++q) {
    for (Index p = 0; p < h.rows(); ++p) {
      full.lazy().block(p, q, a.rows(), a.cols()) += h(p, q) * a.lazy();
    }
  }
  return full;
}

}  // namespace

TEST_CASE("a line is rolled, shifted and padded") {
  const Vector<float> x{1, 2, 3};
  CHECK(listed(roll(x, 1)) == Floats{3, 1, 2});
  CHECK(listed(roll(x.t(), -301)) == Floats{2, 3, 1});
  CHECK(listed(shift(x + 1, 1)) == Floats{0, 2, 3});
  CHECK(listed(shift(x, INT64_MIN, Edge::nearest)) == Floats{3, 3, 3});
  CHECK(listed(shift(x, 2, Edge::mirror)) == Floats{3, 2, 1});
  CHECK(listed(pad(x.t(), 1, 2)) == Floats{0, 1, 2, 3, 0, 0});
  CHECK(listed(pad(x, 4, 1, Edge::mirror)) == Floats{1, 2, 3, 2, 1, 2, 3, 2});
  CHECK(listed(pad(1 / Vector<float>(0), 1, 1)) == Floats{0, 0});
  CHECK(listed(pad(x / 0 > 0, 1, 0)) == std::vector{false, true, true, true});
  CHECK(roll(Vector<float>(0), 2).size() == 0);
  CHECK_ERROR(pad(x, -1, 0), ShapeError, "[pad]", "negative");
  CHECK_ERROR(pad(Vector<float>(0), 1, 0, Edge::wrap), ShapeError, "no elements");
  CHECK_ERROR(pad(x, INT64_MAX, 1), ShapeError, "limit");
}

TEST_CASE("margins may be longer than the matrix") {
  for (const auto [rows, cols] : {std::array<Index, 2>{1, 2}, {5, 3}}) {
    const TestMatrix<cfloat> a(rows, cols);
    for (const Edge edge : edges) {
      Matrix<cfloat> padded;
      run(padded, pad(a.view, 11, 2, 0, 9, edge).h());
      CHECK(agree(reference_of(padded),
                  moved(a.value(), rows + 13, cols + 9, 11, 0, edge).adjoint()));
    }
  }
}

TEST_CASE_TEMPLATE("several shifts of one array are one stencil", T, float, cdouble) {
  for (const auto [rows, cols] : {std::array<Index, 2>{2, 3}, {260, 131}, {1027, 35}}) {
    for (const Edge edge : edges) {
      const Layout layout = edge == Edge::mirror ? row_major : col_major;
      INFO(rows, "×", cols, ", edge ", static_cast<int>(edge));
      const TestMatrix<T> a(rows, cols, layout, rows % 4 == 0 ? Fit::tight : Fit::padded);
      const auto at = [&](Index down, Index right) { return shift(a.view, down, right, edge); };
      const auto of = [&](Index down, Index right) {
        return moved(a.value(), rows, cols, down, right, edge);
      };
      const auto stencil = at(1, 0) + 2 * at(-2, 0) + 3 * at(0, 1) - at(1, -1) - 4 * a.view;
      const Reference expected =
          of(1, 0) + 2.0L * of(-2, 0) + 3.0L * of(0, 1) - of(1, -1) - 4.0L * a.value();
      Matrix<T> result(rows, cols, layout);
      const Plan plan = run(result, stencil);
      CHECK(plan.steps().size() == 1);
      CHECK((rows == 2 || plan.source().find("stencil0") != std::string::npos));
      CHECK(agree(reference_of(result), expected));
      CHECK(agree(reference_of(sum(stencil, per_row)), Reference(expected.lazy().rowwise().sum())));
    }
  }
}

TEST_CASE("a stencil in place reads the old elements") {
  const TestMatrix<float> a(300, 200);
  a.view = roll(a.view, 0, 1) - a.view;
  CHECK(a.holds(moved(a.value(), 300, 200, 0, 1, Edge::wrap) - a.value()));
  Vector<float> x = arange<float>(100000);
  run(x, roll(x, 1) + roll(x, -1) - 2 * x);
  CHECK(listed(x[x != 0]) == Floats{100000, -100000});
}

TEST_CASE("repmat and kron") {
  const Matrix<float> A{{1, 2}, {3, 4}};
  const Vector<float> x{1, 10};
  CHECK(listed(repmat(x, 2, 2)) == Floats{1, 1, 10, 10, 1, 1, 10, 10});
  CHECK(repmat(A, 0, 3).cols() == 6);
  CHECK(listed(kron(x, x + 1)) == Floats{2, 11, 20, 110});
  CHECK(listed(kron(x.t(), A).t()) == Floats{1, 3, 2, 4, 10, 30, 20, 40});
  CHECK(listed(kron(eye<float>(2), A).diag()) == Floats{1, 4, 1, 4});
  CHECK_ERROR(repmat(A, -1, 1), ShapeError, "[repmat]", "negative");
}

TEST_CASE("a Kronecker product times a vector is two small products") {
  const TestMatrix<cfloat> a(30, 20);
  const TestMatrix<cfloat> b(40, 50);
  const TestVector<cfloat> x(1000);
  const TestVector<cfloat> z(1200);
  const Reference whole = reference_of(kron(a.view, b.view));
  CHECK(whole(45, 107) == a.value()(1, 2) * b.value()(5, 7));
  Vector<cfloat> y;
  CHECK(count_of(Routine::gemm, run(y, 2 * kron(a.view, b.view) * x.view)) == 2);
  CHECK(agree(reference_of(y), 2.0L * whole * x.value()));
  CHECK(count_of(Routine::gemm, run(y, kron(a.view, b.view).h() * z.view)) == 2);
  CHECK(agree(reference_of(y), whole.adjoint() * z.value()));
  CHECK(agree(reference_of(z.view.t() * kron(a.view, b.view)), z.value().transpose() * whole));
}

TEST_CASE_TEMPLATE("conv2 by a stencil, and by transforms", T, float, cdouble) {
  for (const auto [rows, cols, p, q] : {std::array<Index, 4>{132, 70, 3, 3},
                                        {132, 70, 5, 4},
                                        {9, 8, 1, 7},
                                        {2, 2, 6, 5},
                                        {40, 31, 9, 9},
                                        {40, 31, 12, 11}}) {
    INFO(rows, "×", cols, " by ", p, "×", q);
    const TestMatrix<T> a(rows, cols, col_major, Fit::tight);
    const TestMatrix<T> h(p, q, row_major);
    const Reference full = convolved(a.value(), h.value());
    const auto matches = [&](Conv mode, const Reference& expected) {
      Matrix<T> result;
      const bool is_stencil = run(result, conv2(a.view, h.view, mode)).steps().size() == 1;
      CHECK(is_stencil == (p * q <= 81));
      const long double error =
          is_stencil ? 0 : 20 * epsilon<T> * a.value().norm() * h.value().norm();
      return agree(reference_of(result), expected,
                   Reference::Constant(expected.rows(), expected.cols(), error));
    };
    CHECK(matches(Conv::full, full));
    CHECK(matches(Conv::same, full.block((p - 1) / 2, (q - 1) / 2, rows, cols)));
    CHECK(matches(Conv::valid, full.block(std::min(p, rows) - 1, std::min(q, cols) - 1,
                                          std::abs(rows - p) + 1, std::abs(cols - q) + 1)));
  }
}

TEST_CASE("conv2 and searchsorted take products and transforms") {
  const Matrix<double> A{{1, 0, 4, 1}, {0, 2, 0, 1}};
  const Vector<double> g{1, 2};
  CHECK(listed(conv2(A, g * g.t())) == listed(conv2(A, eval(g * g.t()))));
  CHECK(listed(conv2(dft2(A), g * g.t())) == listed(conv2(eval(dft2(A)), eval(g * g.t()))));
  CHECK(listed(conv2(irdft2(rdft2(A), 2, 4), A)) == listed(conv2(A, A)));
  CHECK(listed(searchsorted(irdft(rdft(g), 2), g + 0.5)) == std::vector<Index>{1, 2});
}

TEST_CASE("in conv2 a NaN spoils only its own sums, and whole numbers are exact") {
  Matrix<float> A = ones<float>(60, 50);
  A.set(30, 25, not_a_number);
  for (const Index side : {3, 15}) {
    CHECK(count(isnan(conv2(A, ones<float>(side, side), Conv::same))).value() == side * side);
    CHECK(max(conv2(1000001 * ones<Index>(60, 50), ones<Index>(side, side))).value() ==
          1000001 * side * side);
  }
  CHECK_ERROR(conv2(A, ones<float>(70, 2), Conv::valid), ShapeError, "covers");
}

TEST_CASE("the modes of conv") {
  const Vector<float> x{1, 2, 3, 4};
  const Vector<float> h{1, 10};
  CHECK(listed(conv(x, h, Conv::same)) == Floats{1, 12, 23, 34});
  CHECK(listed(conv(h.t(), x, Conv::same)) == Floats{12, 23});
  CHECK(listed(conv(h, x, Conv::valid)) == Floats{12, 23, 34});
  CHECK(conv(x, Vector<float>(0), Conv::valid).size() == 0);
}

}  // TEST_SUITE("stencils")
