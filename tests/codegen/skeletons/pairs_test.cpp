// Shallow products and distances that a loop computes, beside the same formulas on a stored one.
#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("pairs") {

namespace {

template <class D, class E>
void check_unstored(D result, const E& e, const D& expected) {
  const Plan plan = run(result, e);
  check_words(plan.source(), {"Pairing::"});
  CHECK(plan.steps().size() == 1);
  CHECK(all_of(result == expected));
}

template <Expression E>
Matrix<typename E::value_type> by_vendor(const E& e) {
  const Scope scope{Kernels::vendor};
  return e;
}

// Small whole numbers, so that every order of summing gives the same.
template <class T>
struct Points {
  Points(Index m, Index n, Index depth, Layout layout)
      : x(m, depth, layout), y(n, depth, col_major), v(n) {}

  TestMatrix<T> x;
  TestMatrix<T> y;
  TestVector<T> v;
};

}  // namespace

TEST_CASE_TEMPLATE("a shallow product is reduced without being stored", T, float, double) {
  for (const Layout layout : layouts) {
    const Points<T> points(layout == col_major ? 700 : 1001, 403, 5, layout);
    const auto& X = points.x.view;
    const auto& Y = points.y.view;
    const Matrix<T> P = by_vendor(X * Y.t());
    const Matrix<T> V = cast<T>(randi(0, 5, P.rows(), P.cols()));
    check_unstored(Vector<T>(), abs(X * Y.t()) * points.v.view, eval(abs(P) * points.v.view));
    check_unstored(Vector<Index>(), argmax(-2 * X * Y.t(), per_col), eval(argmax(-2 * P, per_col)));
    check_unstored(Scalar<T>(), max(V - X * Y.t()), eval(max(V - P)));
  }
}

TEST_CASE_TEMPLATE("distances of any depth", T, float, double) {
  for (const Index depth : {3, 70}) {
    const Points<T> points(depth == 3 ? 30001 : 600, depth == 3 ? 9 : 515, depth,
                           depth == 3 ? col_major : row_major);
    const Matrix<T> X = points.x.view + 1000000;
    const Matrix<T> Y = points.y.view + 1000000;
    const Matrix<T> D = by_vendor(sqdist(points.x.view, points.y.view));
    check_unstored(Vector<Index>(), argmin(sqdist(X, Y), per_row), eval(argmin(D, per_row)));
    check_unstored(Matrix<T>(), sqdist(points.x.view, points.y.view).t(), eval(D.t()));
    check_unstored(Matrix<T>(D.rows(), D.cols(), row_major), sqdist(X, Y), D);
  }
}

TEST_CASE_TEMPLATE("points with themselves compute each pair once", T, float, double) {
  const auto is_halved = [](const Plan& plan) {
    return plan.steps().size() == 1 && plan.source().find("SymmetricPairs<") != std::string::npos;
  };
  for (const auto& [n, depth] : {std::pair<Index, Index>{12'289, 8}, {66'000, 3}, {140'001, 2}}) {
    CAPTURE(n);
    Matrix<T> X(n, depth, layouts[n % 2]);
    X = randi(0, 3, n, depth, Seed{1});
    const Matrix<T> same = X;
    const Vector<T> v = randi(-2, 3, n, Seed{2});
    const Scalar<T> two(2);
    const auto check = [&](const auto& formula) {
      Vector<T> y;
      CHECK(is_halved(explain(y, formula(X), Target::cuda)));
      CHECK_FALSE(is_halved(explain(y, formula(same), Target::cuda)));
      if (default_device().is_gpu()) {
        run(y, formula(X));
        CHECK(all_of(y == eval(formula(same))));
      }
    };
    check([&](const Matrix<T>& Y) { return abs(two - sqdist(X, Y)) * v + 3 * v; });
    check([&](const Matrix<T>& Y) { return sum(min(sqdist(X, Y), 3), per_col); });
    CHECK_FALSE(is_halved(explain(Vector<T>(), abs(sqdist(X, X) - each_row(v)) * v, Target::cuda)));
    CHECK_FALSE(is_halved(explain(Vector<T>(), abs(sqdist(X, X) - each_col(v)) * v, Target::cuda)));
  }
}

TEST_CASE("an infinite element of such a matrix stays infinite in the last row") {
  const Matrix<float> X = randn<float>(12'300, 2, Seed{1});
  CHECK(all_of(isinf(eval(1 / sqdist(X, X) * ones<float>(X.rows())))));
}

TEST_CASE("a result does not overwrite the points that others still need") {
  Matrix<float> X = cast<float>(randi(0, 5, 900, 2));
  const Vector<float> expected = sum(by_vendor(sqdist(X, X)), per_row);
  run(X.col(0), sum(sqdist(X, X), per_row));
  CHECK(all_of(X.col(0) == expected));
}

}  // TEST_SUITE("pairs")
