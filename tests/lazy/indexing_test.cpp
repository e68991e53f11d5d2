#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("indexing") {

namespace {

using Floats = std::vector<float>;
using Indices = std::vector<Index>;

Reference rows_of(const Reference& whole, const Indices& rows) {
  return whole.lazy()(rows, Eigen::indexing::all);
}

}  // namespace

TEST_CASE("arange counts as NumPy does") {
  CHECK(listed(arange<Index>(4)) == Indices{0, 1, 2, 3});
  CHECK(listed(arange<Index>(7, 0, -3)) == Indices{7, 4, 1});
  CHECK(listed(arange<float>(1, 2, 0.25)) == Floats{1, 1.25, 1.5, 1.75});
  CHECK(arange<Index>(3, 3).size() == 0);
  CHECK(arange<double>(3, 1).size() == 0);
  constexpr Index huge = Index{1} << 62;
  CHECK(listed(arange<Index>(huge + 1, huge + 3)) == Indices{huge + 1, huge + 2});
  CHECK_ERROR(arange<Index>(0, 5, 0), ShapeError, "[arange]", "step");
  CHECK_ERROR(arange<float>(0, infinity), ShapeError, "[arange]", "finite");
}

TEST_CASE("as indices, arange makes a view") {
  Vector<float> x = arange<float>(10);
  const VectorView<float> odd = x[arange<Index>(9, 0, -2)];
  CHECK(listed(odd) == Floats{9, 7, 5, 3, 1});
  x[arange<Index>(0, 10, 3)] += 10;
  CHECK(listed(odd) == Floats{19, 7, 5, 13, 1});
  const Matrix<float> A = reshape(x, 2, 5);
  CHECK(listed((2 * A).cols(arange<Index>(0, 5, 4))) == Floats{20, 16, 2, 38});
  CHECK_ERROR(x[arange<Index>(8, 12)], ShapeError, "11", "out of range");
}

TEST_CASE_TEMPLATE("rows and columns are gathered in every layout", T, float, cdouble) {
  for (const auto [rows, cols, picked] :
       {std::array<Index, 3>{1, 1, 3}, {9, 5, 4}, {300, 128, 700}, {77, 1031, 40}}) {
    const Vector<Index> idx = randi(0, rows, picked, Seed{1});
    for (const Layout from : layouts) {
      const TestMatrix<T> a(rows, cols, from);
      const Reference expected = rows_of(a.value(), idx.to_host());
      for (const Layout to : layouts) {
        INFO(rows, "×", cols);
        Matrix<T> result(picked, cols, to);
        CHECK(count_of(Routine::fused, run(result, a.view.rows(idx))) == 1);
        CHECK(agree(reference_of(result), expected));
      }
      CHECK(agree(reference_of(a.view.h().cols(idx)), expected.adjoint()));
      CHECK(agree(reference_of(sum(a.view.rows(idx), per_row)),
                  Reference(expected.lazy().rowwise().sum())));
    }
  }
}

TEST_CASE("indices fuse, and compose with each other and with views") {
  const Vector<float> x{10, 11, 12, 13, 14};
  const Vector<Index> idx{4, 0, 2, 2};
  Vector<float> y;
  const Plan plan =
      run(y, roll((2 * x + 1)[idx], 1).reversed().segment(0, 3) - x[idx[idx / 2 > 0.5]]);
  CHECK(listed(y) == Floats{11, 9, 17});
  CHECK(count_of(Routine::fused, plan) == 1);
  CHECK(listed(x.t()[idx]) == Floats{14, 10, 12, 12});
  CHECK(listed(linspace<float>(0, 8, 5)[idx]) == Floats{8, 0, 4, 4});
  CHECK(listed(randu<float>(5, Seed{3})[idx]) == listed(eval(randu<float>(5, Seed{3}))[idx]));

  const Matrix<float> A{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  const Vector<Index> two{2, 0};
  CHECK(listed(A.rows(two).cols(two)) == Floats{9, 7, 3, 1});
  CHECK(listed((A * A).rows(two).diag()) == Floats{102, 36});
  CHECK(listed(A.rows(two) * A.cols(two)) == Floats{150, 102, 42, 30});
  CHECK(listed(symmat(A, upper).rows(two)) == Floats{3, 6, 9, 1, 2, 3});
  CHECK(listed(spmat(eval(pack(A, lower)), lower).cols(two)) == Floats{7, 1, 8, 4, 9, 7});
  CHECK(listed(Sparse<float>(3, 3, {0, 2}, {1, 0}, {5, 6}).rows(two)) == Floats{6, 0, 0, 0, 5, 0});
  CHECK(A.rows(Vector<Index>(0)).size() == 0);
}

TEST_CASE("the right side is read before the left is written") {
  constexpr Index n = 100000;
  Vector<float> x = arange<float>(n);
  const Vector<Index> backwards = arange<Index>(n - 1, -1, -1);
  x = x[backwards];
  CHECK(all_of(x == n - 1 - arange<float>(n)).value());
  x[backwards] = x;
  CHECK(all_of(x == arange<float>(n)).value());
  Vector<Index> p = roll(arange<Index>(n), 1);
  p[p] = arange<Index>(n);
  CHECK(all_of(p == roll(arange<Index>(n), -1)).value());
  Vector<float> y(n);
  fuse(assign(x, x + 1), assign(y, x[backwards]), assign(x, 0));
  CHECK(all_of(y == n - arange<float>(n)).value());
}

TEST_CASE("take_along takes one element of each line") {
  const Matrix<float> A{{1, 9, 3}, {8, 5, 6}};
  CHECK(listed(take_along(A, Vector<Index>{2, 0}, per_row)) == Floats{3, 8});
  CHECK(listed(take_along(A, argmax(A, per_col), per_col)) == Floats{8, 9, 6});
  CHECK_ERROR(take_along(A, Vector<Index>{0, 1}, per_col), ShapeError, "each column", "2×3");
}

TEST_CASE("an index out of range is named, and nothing is written") {
  Vector<float> x{1, 2, 3};
  Vector<float> y{7, 7};
  for (const Index stray : {Index{3}, Index{-1}, Index{1} << 40}) {
    const Vector<Index> idx{0, stray};
    const std::string value = std::to_string(stray);
    CHECK_ERROR(y = x[idx], ShapeError, "[index] " + value + " is out of range");
    CHECK_ERROR(x[idx] = y, ShapeError, value);
    CHECK_ERROR(x[idx] += 1, ShapeError, value);
    CHECK_ERROR(y = sum_by(y, idx, 2), ShapeError, value);
  }
  CHECK_ERROR(eval(x[Vector<Index>{INT64_MIN}]), ShapeError, "beyond -");
  CHECK_ERROR(Vector<float>(0)[Vector<Index>{0}], ShapeError, "out of range");
  CHECK(listed(x) == Floats{1, 2, 3});
  CHECK(listed(y) == Floats{7, 7});
}

TEST_CASE("until a deferred check throws, a stray index reads 0 from a formula of whole numbers") {
  const Vector<Index> j{5, 6, 7};
  Vector<Index> picked(2);
  const Scope deferred{Checks::deferred};
  CHECK_ERROR((picked = (j + 1)[Vector<Index>{0, 9}], synchronize()), ShapeError, "9");
  CHECK(listed(picked) == Indices{6, 0});
}

TEST_CASE("terms that read the destination through a product are read first") {
  Matrix<float> X{{1, 2}, {3, 4}};
  X.rows(Vector<Index>{1, 0}) = X.col(0) * X.row(0);
  CHECK(listed(X) == Floats{3, 6, 1, 2});
  Vector<float> x{-0.0F, 1};
  x[ones<Index>(5000)] += 1;
  CHECK(std::signbit(x.at(0)));
  CHECK(x.at(1) == 5001);
}

TEST_CASE("a deferred check throws at the next wait, and touches no other memory") {
  Vector<float> x{1, 2, 3};
  Vector<float> y(2);
  Vector<Index> idx{0, 2};
  const Graph step = capture([&] {
    y = x[idx];
    x[idx] += 10;
  });
  step();
  CHECK(listed(y) == Floats{1, 3});
  idx = {1, 1000000000};
  CHECK_ERROR((step(), synchronize()), ShapeError, "1000000000");
  CHECK(listed(x) == Floats{11, 12, 13});
  CHECK(listed(isnan(y)) == std::vector{false, true});
}

TEST_CASE("find, masks and unique") {
  Vector<float> x{3, not_a_number, -1, 3, 0, -0.0F, not_a_number};
  CHECK(listed(find(x > 0)) == Indices{0, 3});
  CHECK(listed(x[x < 1]) == Floats{-1, 0, 0});
  CHECK(find(x > 5).size() == 0);
  CHECK(listed(find(Matrix<float>{{0, 1}, {1, 1}} > 0)) == Indices{1, 2, 3});
  const Vector<float> distinct = unique(x);
  CHECK(listed(distinct.segment(0, 3)) == Floats{-1, 0, 3});
  CHECK(listed(isnan(distinct)) == std::vector{false, false, false, true});
  CHECK(listed(unique(Vector<Index>{5, -2, 5})) == Indices{-2, 5});
  CHECK(unique(Vector<float>(0)).size() == 0);
  x[isnan(x)] = 4;
  CHECK(listed(x) == Floats{3, 4, -1, 3, 0, 0, 4});
  CHECK_ERROR(x[x.segment(0, 2) > 0], ShapeError, "mask of 2", "7");
  CHECK(all_of(find(mod(arange<Index>(100000), 7) == 3) == arange<Index>(3, 100000, 7)).value());
}

TEST_CASE("searchsorted gives the first place that keeps the order") {
  const Vector<float> sorted{1, 2, 2, 5, not_a_number};
  const Vector<float> v{0, 2, 3, 5, infinity, not_a_number};
  Vector<Index> places;
  run(places, searchsorted(sorted, v));
  CHECK(listed(places) == Indices{0, 1, 3, 3, 4, 4});
  CHECK(searchsorted(2 * sorted.segment(0, 4), 11).value() == 4);
  CHECK(listed(searchsorted(Vector<float>(0), v.segment(0, 2))) == Indices{0, 0});
  CHECK(listed(searchsorted(arange<Index>(3), Matrix<double>{{0.5, -0.0}})) == Indices{1, 0});
}

TEST_CASE("randi and randperm") {
  const Vector<Index> counts = bincount(randi(-2, 4, 60000, Seed{1}) + 2, 6);
  CHECK(max(abs(counts - 10000)).value() < 400);
  CHECK(randi(0, 9, 2, 3, 4).size() == 24);
  CHECK_ERROR(randi(3, 3, 10), ShapeError, "[randi]", "below high");
  const Vector<Index> order = randperm(5000, Seed{2});
  CHECK(all_of(sort(order) == arange<Index>(5000)).value());
  CHECK(count(order == arange<Index>(5000)).value() < 10);
  CHECK(listed(order) == listed(randperm(5000, Seed{2})));
  CHECK(listed(randperm(50)) != listed(randperm(50)));
}

}  // TEST_SUITE("indexing")
