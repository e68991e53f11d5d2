#include "support/support.hpp"

#include <algorithm>
#include <numeric>

using namespace lazuli;
using namespace support;

TEST_SUITE("sorting") {

namespace {

using Floats = std::vector<float>;
using Indices = std::vector<Index>;

// The first positions of a stable sort of each column, one column after another.
template <class T>
Indices sorted_positions(const Matrix<T>& A, Direction direction, Index kept) {
  const std::vector<T> elements = A.to_host();
  Indices all;
  for (Index j = 0; j < A.cols(); ++j) {
    Indices order(A.rows());
    std::iota(order.begin(), order.end(), 0);
    const T* column = &elements[j * A.rows()];
    std::ranges::sort(order, [&](Index a, Index b) {
      if (column[a] == column[b]) {
        return a < b;
      }
      return direction == ascending ? column[a] < column[b] : column[b] < column[a];
    });
    all.insert(all.end(), order.begin(), order.begin() + kept);
  }
  return all;
}

template <class T>
std::vector<T> at_positions(const Matrix<T>& A, const Indices& positions) {
  const std::vector<T> elements = A.to_host();
  const Index kept = std::ssize(positions) / A.cols();
  std::vector<T> values(positions.size());
  for (Index k = 0; k < std::ssize(positions); ++k) {
    values[k] = elements[k / kept * A.rows() + positions[k]];
  }
  return values;
}

// With many ties, and both signs.
template <class T>
Matrix<T> tied(Index rows, Index cols, Layout layout = col_major) {
  Matrix<T> A(rows, cols, layout);
  A = cast<T>(randi(-rows / 4 - 1, rows / 4 + 1, rows, cols, Seed{1}));
  return A;
}

}  // namespace

TEST_CASE("NaN is the largest, and equal elements keep their order") {
  Vector<float> x{2, not_a_number, -0.0F, -infinity, 2, 0, -not_a_number, infinity};
  CHECK(listed(argsort(x)) == Indices{3, 2, 5, 0, 4, 7, 1, 6});
  CHECK(listed(argsort(x.t(), descending)) == Indices{1, 6, 7, 0, 4, 2, 5, 3});
  CHECK(listed(topk(x, 3).indices) == Indices{1, 6, 7});
  CHECK(listed(topk(x, 2, ascending).values) == Floats{-infinity, 0});
  run(x, sort(x));
  CHECK(listed(x.segment(0, 6)) == Floats{-infinity, 0, 0, 2, 2, infinity});
  CHECK(std::signbit(x.at(1)));
  CHECK(count(isnan(sort(x, descending).segment(0, 2))).value() == 2);
  CHECK(sort(Vector<float>(0)).to_host().empty());
}

TEST_CASE("every ordered type sorts") {
  const Vector<Index> extremes{INT64_MAX, -1, INT64_MIN, 0};
  CHECK(listed(sort(extremes, descending)) == Indices{INT64_MAX, 0, -1, INT64_MIN});
  CHECK(listed(sort(extremes > -1)) == std::vector{false, false, true, true});
  CHECK(listed(cast<float>(sort(cast<float16>(Vector<float>{2, -3, 1})))) == Floats{-3, 1, 2});
  CHECK(listed(sort(Vector<double>{1e-320, -1e300, -1e-320})) ==
        std::vector{-1e300, -1e-320, 1e-320});
}

TEST_CASE_TEMPLATE("lines of every length, along either axis", T, float, double) {
  for (const auto [rows, cols] : {std::array<Index, 2>{1, 5},
                                  {16, 70},
                                  {17, 33},
                                  {65, 9},
                                  {256, 5},
                                  {257, 3},
                                  {513, 3},
                                  {1025, 2},
                                  {2048, 2},
                                  {2049, 7},
                                  {70000, 1},
                                  {70000, 2}}) {
    INFO(rows, "×", cols);
    const Matrix<T> A = tied<T>(rows, cols);
    for (const Direction direction : {ascending, descending}) {
      const Indices expected = sorted_positions(A, direction, rows);
      CHECK(argsort(A, per_col, direction).to_host() == expected);
      CHECK(sort(A, per_col, direction).to_host() == at_positions(A, expected));
      CHECK(listed(eval(argsort(A.t(), per_row, direction))) == expected);
    }
  }
}

TEST_CASE_TEMPLATE("the best few of each line", T, float, Index) {
  // They are kept by warps, in one part or several, or come from the best groups, or from a sort.
  for (const auto [rows, cols, k] : {std::array<Index, 3>{10, 3, 10},
                                     {300, 37, 1},
                                     {1000, 20, 33},
                                     {70001, 3, 10},
                                     {70001, 1, 128},
                                     {70001, 2, 129},
                                     {65, 70, 2},
                                     {3000, 2, 700},
                                     {4100, 3, 250}}) {
    for (const Layout layout : layouts) {
      INFO(rows, "×", cols, ", ", k);
      const Matrix<T> A = tied<T>(rows, cols, layout);
      for (const Direction direction : {ascending, descending}) {
        const Indices expected = sorted_positions(A, direction, k);
        const auto [values, indices] = topk(A, k, per_col, direction);
        CHECK(indices.to_host() == expected);
        CHECK(values.to_host() == at_positions(A, expected));
      }
      CHECK(listed(topk(A.t(), k, per_row).indices) == sorted_positions(A, descending, k));
    }
  }
}

TEST_CASE("the kernel that selects compiles for both layouts") {
  for (const Axis axis : {per_col, per_row}) {
    const Matrix<double> A = tied<double>(300, 300);
    Matrix<Index> best;
    const auto positions = detail::make_sort<Index, Rank::matrix>(
        A, detail::best_of({300, 300}, axis, 40, descending));
    CHECK(run(best, positions).source().find("LeastKeys<") != std::string::npos);
    CHECK(listed(best) == listed(topk(A, 40, axis).indices));
  }
}

TEST_CASE("the values and the positions come from one selection") {
  const Vector<float> x{3, 1, 2};
  Vector<float> values;
  Vector<Index> positions;
  const Plan plan = explain(assign(values, x[argsort(x)]), assign(positions, argsort(x)));
  CHECK(count_of(Routine::sort, plan) == 1);
}

TEST_CASE("the best of rising, equal and NaN elements") {
  constexpr Index n = 100000;
  for (const Index k : {3, 200}) {
    CHECK(all_of(topk(arange<float>(n), k).indices == n - 1 - arange<Index>(k)).value());
    CHECK(all_of(topk(ones<float>(n), k).indices == arange<Index>(k)).value());
    const Vector<double> lost = not_a_number * ones<double>(n);
    CHECK(all_of(topk(lost, k, ascending).indices == arange<Index>(k)).value());
  }
  CHECK(topk(ones<float>(3, 4), 0, per_row).values.rows() == 3);
  CHECK_ERROR(topk(ones<float>(3), 4), ShapeError, "[topk] 4", "from 3");
}

TEST_CASE_TEMPLATE("quantiles lie between their neighbours in the sorted line", T, float, double) {
  for (const auto [rows, cols] :
       {std::array<Index, 2>{1, 3}, {2, 2}, {256, 9}, {257, 4}, {20000, 3}, {300000, 1}}) {
    for (const Layout layout : layouts) {
      Matrix<T> A(rows, cols, layout);
      A = layout == col_major ? eval(randn<T>(rows, cols, Seed{1})) : tied<T>(rows, cols);
      const Matrix<T> sorted = sort(A, per_col);
      for (const double q : {0.0, 0.3, 0.5, 1.0}) {
        INFO(rows, "×", cols, ", ", q);
        const double place = q * static_cast<double>(rows - 1);
        const auto low = sorted.row(std::lround(std::floor(place))).t();
        const auto high = sorted.row(std::lround(std::ceil(place))).t();
        Vector<T> found;
        run(found, quantile(A, q, per_col));
        const auto error = found - (low + (place - std::floor(place)) * (high - low));
        CHECK(all_of(abs(error) <= 4 * std::numeric_limits<T>::epsilon() * (abs(low) + abs(high)))
                  .value());
      }
    }
  }
}

TEST_CASE("medians of odd things") {
  CHECK(median(Vector<Index>{4, 1, 2, 9}).value() == 3);
  CHECK(median(Matrix<float>{{5, 1}, {9, 2}}).value() == 3.5);
  CHECK(listed(median(Matrix<float>{{5, 1, 2}, {9, 2, 4}}, per_row)) == Floats{2, 4});
  CHECK(median(Vector<float>{1, 2, infinity}).value() == 2);
  CHECK(median(Vector<float>{3e38F, 3.2e38F}).value() == doctest::Approx(3.1e38));
  CHECK(std::isnan(median(Vector<float>(0)).value()));
  for (const Index n : {5, 100000}) {
    Matrix<float> A = ones<float>(n, 2);
    A.set(3, 1, not_a_number);
    CHECK(listed(isnan(median(A, per_col))) == std::vector{false, true});
  }
  CHECK_ERROR(quantile(Vector<float>(3), 50), ShapeError, "[quantile]", "from 0 to 1");
}

TEST_CASE("sorts and selections replay in a graph") {
  Vector<float> x = randn<float>(50000, Seed{1});
  Vector<float> sorted(50000);
  Scalar<float> middle;
  const Graph step = capture([&] {
    sorted = sort(x);
    middle = median(x);
  });
  x = arange<float>(50000).reversed();
  step();
  CHECK(all_of(sorted == arange<float>(50000)).value());
  CHECK(middle.value() == 24999.5);
}

}  // TEST_SUITE("sorting")
