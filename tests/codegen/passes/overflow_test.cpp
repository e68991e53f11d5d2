// Arithmetic on Index elements is exact, or it throws.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("overflow") {

namespace {

using Indices = std::vector<Index>;

constexpr Index highest = std::numeric_limits<Index>::max();
constexpr Index lowest = std::numeric_limits<Index>::min();
constexpr Index large = 1'700'000'000'000'000'001;

void check_refused(const auto& e) { CHECK_ERROR(eval(e), NumericalError, "Index", "overflowed"); }

}  // namespace

TEST_CASE("elementwise arithmetic reaches both ends of the range, and no further") {
  const Vector<Index> x{highest - 1, lowest + 1, 3};
  CHECK(listed(x + 1) == Indices{highest, lowest + 2, 4});
  CHECK(listed(x - 1) == Indices{highest - 2, lowest, 2});
  CHECK(listed(abs(-x)) == Indices{highest - 1, highest, 3});
  check_refused(x + 2);
  check_refused(x - 2);
  check_refused(-(x - 1));
  check_refused(abs(x - 1));
  check_refused(x % x - x % x);
  check_refused(2 * x > 0);
  check_refused(0.5 * cast<float>(kron(x, x).t()));
  check_refused(diff(x));
  check_refused(Scalar<Index>(large) * Scalar<Index>(6));
  check_refused(arange<Index>(7) * large);
}

TEST_CASE("the side that where does not choose may overflow") {
  const Vector<Index> x{highest, 5};
  CHECK(listed(where(x < highest, x + 1, x)) == Indices{highest, 6});
  CHECK(listed(where(x < highest, 0.5 * (x + 1), 0.0)) == std::vector{0.0, 3.0});
  check_refused(where(x == highest, x + 1, x));
  check_refused(where(x == highest, x + 1 > 0, x > 0));
}

TEST_CASE("sums and products are judged by their results") {
  const Matrix<Index> A = large * ones<Index>(6, 2);
  CHECK(listed(sum(A, per_row)) == Indices(6, 2 * large));
  CHECK(sum(Vector<Index>{highest, 1, -2}).value() == highest - 1);
  CHECK(prod(Vector<Index>{large, large, 0}).value() == 0);
  CHECK(cumsum(A, per_row).to_host().back() == 2 * large);
  check_refused(sum(A, per_col));
  check_refused(sum(A));
  check_refused(prod(A.col(0)));
  check_refused(cumsum(A, per_col));
  check_refused(cumsum(-A.col(0)));
  check_refused(cumprod(A, per_row));
  const Batch<Index> Q = large * ones<Index>(3, 6, 2);
  CHECK(all_of(all_of(sum(Q, per_row) == 2 * large)));
  check_refused(sum(Q, per_col));
  check_refused(cumsum(Q, per_col));
  check_refused(6 * Q);
}

TEST_CASE("so are sums through indices") {
  Vector<Index> x = large * ones<Index>(6);
  const Vector<Index> apart{0, 1, 2, 3, 4, 5};
  const Vector<Index> together(6);
  CHECK(listed(sum_by(x, apart, 6)) == listed(x));
  check_refused(sum_by(x, together, 6));
  CHECK_ERROR(x[together] += x, NumericalError, "overflowed");
  x[apart] += x;
  CHECK(listed(x) == Indices(6, 2 * large));
  x.set(0, highest - 6);
  x[together] += 1;
  CHECK_ERROR(x[together] += 1, NumericalError, "overflowed");
  CHECK(x.at(0) == highest);
  x[apart] -= 1;
  x[apart] += 1;
  Vector<Index> table = (highest - 6) * ones<Index>(1000);
  table[together] += 1;
  CHECK_ERROR(table[together] += 1, NumericalError, "overflowed");
  CHECK(listed(table.segment(0, 2)) == Indices{highest, highest - 6});
}

TEST_CASE("a statement that overflows writes nothing, unless its check is deferred") {
  Vector<Index> x{1, large};
  CHECK_ERROR(x *= 6, NumericalError, "overflowed");
  CHECK(listed(x) == Indices{1, large});
  const Graph doubling = capture([&] { x += x; });
  doubling();
  doubling();
  CHECK(listed(x) == Indices{4, 4 * large});
  doubling();
  CHECK_ERROR(synchronize(), NumericalError, "overflowed");
}

TEST_CASE("what cannot overflow is not checked") {
  const Vector<float> x = randn<float>(100);
  const auto is_unchecked = [](const auto& e) {
    auto result = eval(e);
    return count_of(Routine::check, explain(result, e)) == 0;
  };
  CHECK(is_unchecked(2 * count(x > 0) - 1));
  CHECK(is_unchecked(cumsum(x > 0)));
  CHECK(is_unchecked(argmax(x) + 1));
  CHECK(is_unchecked(3 * arange<Index>(5, 500, 7) + randi(0, 1 << 30, 71)));
  CHECK(is_unchecked(histogram(x, -1, 1, 4)));
  CHECK(!is_unchecked(cast<Index>(x) + 1));
}

}  // TEST_SUITE("overflow")
