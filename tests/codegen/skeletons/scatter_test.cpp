#include "support/reference.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("scatter") {

namespace {

using Floats = std::vector<float>;
using Indices = std::vector<Index>;

Reference added(Reference sums, const Reference& terms, const Indices& labels) {
  for (Index i = 0; i < terms.rows(); ++i) {
    sums.lazy().row(labels[i]) += terms.lazy().row(i);
  }
  return sums;
}

}  // namespace

TEST_CASE("under = the last repeat wins, and += and -= take in every one") {
  Vector<float> x{1, 2, 3, 4};
  const Vector<Index> idx{2, 0, 2, 2};
  x[idx] = Vector<float>{10, 20, 30, 40};
  CHECK(listed(x) == Floats{20, 2, 40, 4});
  x[idx] += Vector<float>{1, 2, 3, 4};
  CHECK(listed(x) == Floats{22, 2, 48, 4});
  x[idx] -= 1;
  CHECK(listed(x) == Floats{21, 2, 45, 4});
  x[idx] *= 2;
  CHECK(listed(x) == Floats{42, 2, 90, 4});
  x[idx.segment(0, 2)] = x[idx.segment(1, 2)];
  CHECK(listed(x) == Floats{90, 2, 42, 4});
  x[Vector<Index>(0)] = 5;
  x.reversed()[idx] = 0;
  CHECK(listed(x) == Floats{90, 0, 42, 0});
  CHECK_ERROR(x[idx] = x.segment(0, 3), ShapeError, "4×1", "3×1");

  Matrix<Index> A(3, 2);
  A.rows(idx) += each_row(Vector<Index>{1, 10});
  A.cols(Vector<Index>{0}) = each_col(A.col(0) - 1);
  CHECK(listed(A) == Indices{0, 10, -1, 0, 2, 30});
  Vector<bool> seen(3);
  seen[idx] = true;
  CHECK(listed(seen) == std::vector{true, false, true});
}

TEST_CASE("an update of a few rows does not copy the others") {
  Matrix<float> W = ones<float>(100000, 8);
  const Vector<Index> idx{5, 7, 5};
  CHECK(run(W.rows(idx), 3 * W.rows(idx)).temporary_bytes() < W.size() * 2);
  CHECK(sum(W).value() == 800000 + 2 * 16);
}

TEST_CASE_TEMPLATE("rows are written and added in every layout", T, float, cdouble) {
  // Few bins are kept on chip, and many are reached by sorting.
  for (const auto [rows, cols, bins] : {std::array<Index, 3>{1, 1, 1},
                                        {70, 3, 5},
                                        {1100, 37, 200},
                                        {1100, 1, 3000},
                                        {2100, 20, 2500}}) {
    const Vector<Index> labels = randi(0, bins, rows, Seed{1});
    for (const Layout layout : layouts) {
      INFO(rows, "×", cols, " into ", bins);
      const TestMatrix<T> terms(rows, cols, layout);
      TestMatrix<T> target(bins, cols, layout);
      Reference expected = added(target.value(), terms.value(), labels.to_host());
      target.view.rows(labels) += terms.view;
      CHECK(target.holds(expected));

      const Indices on_host = labels.to_host();
      for (Index i = 0; i < rows; ++i) {
        expected.lazy().row(on_host[i]) = terms.value().lazy().row(i).conjugate();
      }
      run(target.view.rows(labels), conj(terms.view));
      CHECK(target.holds(expected));

      Matrix<T> sums;
      run(sums, sum_by(terms.view, labels, bins));
      CHECK(agree(reference_of(sums), added(Reference::Zero(bins, cols), terms.value(), on_host)));
    }
  }
}

TEST_CASE_TEMPLATE("16-bit rows are summed in float", T, float16, bfloat16) {
  for (const Index bins : {2, 5000}) {
    Matrix<T> W(bins, 8);
    const Vector<Index> second = ones<Index>(4096);
    W.rows(second) += 1;
    run(W.rows(Vector<Index>{0}), W.rows(second.segment(0, 1)) / 2);
    CHECK(listed(cast<float>(W.col(7).segment(0, 2))) == Floats{2048, 4096});
    CHECK(cast<float>(sum_by(ones<T>(4096), second, bins)).at(1) == 4096);
  }
}

TEST_CASE("long runs of one label are summed accurately, with the same bits each time") {
  constexpr Index n = 300001;
  const Vector<float> x = randu<float>(n, Seed{1});
  const Vector<Index> labels = where(randu<float>(n, Seed{2}) < 0.9, 1, randi(0, 3, n, Seed{3}));
  const double expected = sum(cast<double>(x) % (labels == 1)).value();
  for (const Index bins : {3, 100000}) {
    const Vector<float> sums = sum_by(x, labels, bins);
    CHECK(sums.at(1) == doctest::Approx(expected).epsilon(1e-6));
    CHECK(all_of(sums == sum_by(x, labels, bins)).value());
    CHECK(all_of(sum_by(x > 2 || x >= 0, labels, bins) == bincount(labels, bins)).value());
  }
}

TEST_CASE("a NaN spoils only its own label") {
  const Vector<float> x{1, not_a_number, 2, infinity};
  for (const Index bins : {4, 5000}) {
    const Vector<float> sums = sum_by(x, Vector<Index>{0, 1, 0, 3}, bins);
    CHECK(listed(where(isnan(sums), -1, sums).segment(0, 4)) == Floats{3, -1, 0, infinity});
  }
}

TEST_CASE("counts") {
  Vector<Index> counts;
  run(counts, bincount(Vector<Index>{1, 3, 1}, 5));
  CHECK(listed(counts) == Indices{0, 2, 0, 1, 0});
  CHECK(listed(bincount(Vector<Index>(0), 2)) == Indices{0, 0});
  run(counts, bincount(mod(arange<Index>(100000), 20000), 20000));
  CHECK(all_of(counts == 5).value());
  CHECK_ERROR(sum_by(Vector<float>(3), Vector<Index>(2), 4), ShapeError, "one label for each row");

  const Vector<float> x{-1, 0, 0.5, 1, 1.5, 2, 2.5, not_a_number, infinity};
  run(counts, histogram(x, 0, 2, 2));
  CHECK(listed(counts) == Indices{2, 3});
  CHECK(all_of(histogram(reshape(arange<double>(90000), 300, 300), 0, 90000, 900) == 100).value());
  CHECK_ERROR(histogram(x, 1, 1, 4), ShapeError, "[histogram]", "below high");
}

}  // TEST_SUITE("scatter")
