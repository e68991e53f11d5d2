// Elements of bool and Index, and conversions.
#include "support/support.hpp"

#include <sstream>

using namespace lazuli;
using namespace support;

TEST_SUITE("masks") {

using Floats = std::vector<float>;
using Bools = std::vector<bool>;
using Indices = std::vector<Index>;

TEST_CASE("comparisons and logic") {
  const Vector<float> x{1, 2, 3, not_a_number};
  Vector<bool> mask;
  const auto check = [&](const auto& e, const Bools& expected) {
    CHECK(routines_of(run(mask, e)) == Routines{Routine::fused});
    CHECK(mask.to_host() == expected);
  };
  check(x < 2, {true, false, false, false});
  check(x <= 2, {true, true, false, false});
  check(2 < x, {false, false, true, false});
  check(x >= Scalar<float>(2), {false, true, true, false});
  check(x == x.reversed() - 1, {false, true, false, false});
  check(x != 2, {true, false, true, true});
  check((x > 1 && x < 3) || isnan(x), {false, true, false, true});
  check(((x > 1) & (x < 3)) | isnan(x), {false, true, false, true});
  check(!mask, {true, false, true, false});
  check(isfinite(1 / (x - 1)) != isinf(1 / (x - 1)), {true, true, true, false});
  check(cast<cfloat>(x) == 2, {false, true, false, false});
  check(where(mask, x > 5, x < 2), {true, false, false, false});
}

TEST_CASE("a number is compared in the array's precision") {
  CHECK(all_of(Vector<float>{0.1F} == 0.1));
  CHECK(listed(Vector<Index>{1, 2} > 1.5) == Bools{false, true});
}

TEST_CASE("masks in arithmetic take the precision of what they meet") {
  const Matrix<float> A{{1, -2}, {-3, 4}};
  const Matrix<bool> positive = A > 0;
  Matrix<float> C;
  run(C, A % positive + 0.5 * !positive);
  CHECK(listed(C) == Floats{1, 0.5, 0.5, 4});
  run(C, where(positive, 1, -1));
  CHECK(listed(C) == Floats{1, -1, -1, 1});
  run(C, positive * A);
  CHECK(listed(C) == listed(A));
  CHECK(listed(positive + positive) == Indices{2, 0, 0, 2});
  CHECK(mean(positive).value() == 0.5);
}

TEST_CASE("counting, and conditions") {
  const Matrix<float> A{{1, 2, 3}, {4, 5, 6}};
  CHECK(count(A > 2).value() == 4);
  CHECK(listed(count(A > 2, per_row)) == Indices{1, 3});
  CHECK(listed(all_of(A > 2, per_col)) == Bools{false, false, true});
  CHECK(listed(any_of(A < 2, per_row)) == Bools{true, false});
  CHECK(all_of(A > 0));
  CHECK(!any_of(A > 6));
  CHECK(all_of(Matrix<bool>(0, 3)));

  Vector<float> r{3, 4};
  int halvings = 0;
  while (halvings < 10 && norm(r) > 1) {
    r /= 2;
    ++halvings;
  }
  CHECK(halvings == 3);
}

TEST_CASE("an Index keeps all 64 bits") {
  constexpr Index largest = std::numeric_limits<Index>::max();
  Vector<Index> k{largest - 2, -largest};
  run(k, k + 1);
  CHECK(k.to_host() == Indices{largest - 1, 1 - largest});
  CHECK(listed(k == largest - 1) == Bools{true, false});
  CHECK(max(k).value() == largest - 1);
  CHECK(dot(k.reversed(), Vector<Index>{1, 1}).value() == 0);
  k.fill(-largest + 5);
  CHECK(k.at(1) == -largest + 5);
}

TEST_CASE("casts") {
  const Vector<double> x{-2.7, 0, 0.1, 1e300, not_a_number};
  Vector<Index> k;
  run(k, cast<Index>(x));
  CHECK(k.to_host() == Indices{-2, 0, 0, std::numeric_limits<Index>::max(), 0});
  CHECK(listed(cast<bool>(x)) == Bools{true, false, true, true, true});
  CHECK(cast<double>(cast<float>(x)).at(2) == double{0.1F});
  CHECK((cast<float>(x) + Vector<float>(5)).at(3) == infinity);
  CHECK(cast<cdouble>(Vector<cfloat>{{1, 2}}).h().at(0) == cdouble(1, -2));
}

TEST_CASE("masks are stored, viewed and printed like any array") {
  Matrix<bool> M(40, 3, row_major);
  M.col(1).segment(0, 2) = Vector<bool>(Bools{true, true});
  M.set(1, 2, true);
  Matrix<bool> transposed;
  run(transposed, M.t());
  std::ostringstream out;
  out << transposed.block(0, 0, 3, 2);
  CHECK(out.str() == "0 0\n1 1\n0 1");
}

}  // TEST_SUITE("masks")
