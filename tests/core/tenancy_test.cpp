// An array does not leave its views, formulas or graphs behind: they are right, or they throw.
#include "support/files.hpp"

#include <algorithm>

using namespace lazuli;
using namespace support;

TEST_SUITE("tenancy") {

namespace {

using Floats = std::vector<float>;

// A container would overwrite the array behind its views.
static_assert(!std::is_move_assignable_v<VectorView<float>>);
static_assert(!std::is_copy_assignable_v<MatrixView<float>>);
static_assert(!std::permutable<std::vector<VectorView<const float>>::iterator>);

}  // namespace

TEST_CASE("a shared array keeps its buffer while its shape stays") {
  Vector<float> x{1, 2};
  Vector<float> y(2);
  const Graph twice = capture([&] { y = 2 * x; });
  const auto first = x.segment(0, 1);
  const auto formula = x + 1;

  SUBCASE("a move") { x = Vector<float>{10, 20}; }
  SUBCASE("a list") { x = {10, 20}; }
  SUBCASE("a copy from the host") {
    const Vector<float> host = Vector<float>{10, 20}.to(Device::cpu());
    x = host.to(default_device());
  }
  SUBCASE("a load") { x = load_bytes<Vector<float>>("10\n20\n", "x.csv"); }
  SUBCASE("a swap") {
    Vector<float> other{10, 20};
    swap(x, other);
    CHECK(listed(other) == Floats{1, 2});
  }
  twice();
  CHECK(listed(y) == Floats{20, 40});
  CHECK(listed(first) == Floats{10});
  CHECK(listed(formula) == Floats{11, 21});
}

TEST_CASE("a view follows its matrix, in either layout") {
  for (const Layout layout : layouts) {
    Matrix<float> A(2, 2, layout);
    A = Matrix<float>{{1, 2}, {3, 4}} + 0;
    const auto c = A.col(0);
    A = eval(2 * A);
    CHECK(listed(c) == Floats{2, 6});
    A = Matrix<float>{{5, 6}, {7, 8}};
    c.fill(0);
    CHECK(listed(A) == Floats{0, 6, 0, 8});
  }
}

TEST_CASE("an array that nothing refers to moves without a copy") {
  Vector<float> x{1, 2};
  Vector<float> other{3, 4};
  const float* buffer = other.data();
  x = std::move(other);
  CHECK(x.data() == buffer);
}

TEST_CASE("views and graphs go with an array that moves to a new home") {
  std::vector<Vector<float>> arrays{{1, 2}};
  const Graph doubling = capture([&] { arrays[0] *= 2; });
  const auto first = arrays[0].segment(0, 1);
  arrays.resize(100);
  doubling();
  CHECK(listed(arrays[0]) == Floats{2, 4});
  CHECK(listed(first) == Floats{2});
}

TEST_CASE("what an array has left throws, and names the cause") {
  Vector<float> p{1, 2};
  Vector<float> q{3, 4};
  const Graph step = capture([&] { q = 2 * p; });
  const auto first = p.segment(0, 1);
  const char* cause = "resized";
  SUBCASE("by a formula") { p = ones<float>(3); }
  SUBCASE("by a move") { p = Vector<float>{1, 2, 3}; }
  SUBCASE("std::swap") {
    std::swap(p, q);
    CHECK(listed(p) == Floats{3, 4});
    cause = "std::swap";
  }
  const Floats before = listed(q);
  CHECK_ERROR(step(), Error, "[stale]", cause);
  CHECK_ERROR(first.at(0), Error, "[stale]", cause);
  CHECK_ERROR(first.fill(0), Error, "[stale]", cause);
  CHECK(listed(q) == before);
}

TEST_CASE("a Sparse that was moved from takes no later formula with it") {
  Sparse<float> from(2, 2, {0}, {1}, {3});
  Sparse<float> to = std::move(from);
  const auto product = to * ones<float>(2);
  from = Sparse<float>(2, 2);
  CHECK(listed(product) == std::vector<float>{3, 0});
  to = from;
  CHECK_ERROR(eval(product), Error, "[stale]", "Sparse");
  CHECK(listed(from * ones<float>(2)) == std::vector<float>{0, 0});
}

TEST_CASE("a graph notices a Sparse that was reassigned") {
  Sparse<float> S(2, 2, {0}, {1}, {3});
  Vector<float> x{1, 2};
  Vector<float> y(2);
  const Graph product = capture([&] { y = S * x; });
  product();
  CHECK(listed(y) == Floats{6, 0});
  S = Sparse<float>(2, 2, {1}, {0}, {5});
  CHECK_ERROR(product(), Error, "[stale]", "Sparse");
  Sparse<float> other(2, 2);
  CHECK_ERROR(capture([&] { std::swap(S, other); }), Error, "[capture]", "Sparse");
}

TEST_CASE("a graph follows a factorisation that is made again") {
  const Vector<double> b{4, 16};
  Vector<double> x(2);
  auto factors = lu(Matrix<double>{{1, 0}, {0, 1}});
  const Graph solving = capture([&] { x = factors.solve(b); });
  factors = lu(Matrix<double>{{0, 2}, {4, 0}});
  solving();
  CHECK(listed(x) == std::vector<double>{4, 2});
}

TEST_CASE("an array first made in a capture has no value until a replay") {
  const Vector<float> x{1, 2};
  std::optional<Vector<float>> made;
  const Graph making = capture([&] { made.emplace(2 * x); });
  REQUIRE(made);
  const Vector<float>& y = made.value();  // NOLINT(bugprone-unchecked-optional-access)
  CHECK_ERROR(y.at(0), Error, "replay");
  CHECK_ERROR(eval(y + 1), Error, "replay");
  making();
  CHECK(listed(y) == Floats{2, 4});
}

TEST_CASE("views are assigned to only where that cannot be a container's doing") {
  Matrix<float> A{{1, 2, 3}};
  A.col(0) = A.col(1);
  CHECK(listed(A) == Floats{2, 2, 3});
  auto v = A.col(0);
  const auto w = A.col(2);
  v = 2 * w;
  CHECK(listed(A) == Floats{6, 2, 3});
  v.copy_from(w);
  v.rebind(A.col(1));
  v = 0;
  CHECK(listed(A) == Floats{3, 0, 3});

  std::vector columns{A.col(0), A.col(1)};
  CHECK_THROWS_AS(std::reverse(columns.begin(), columns.end()), Error);  // NOLINT(*-use-ranges)
  std::pair first{0, A.col(0)};
  std::pair second{1, A.col(1)};
  CHECK_THROWS_AS(first.swap(second), Error);
  CHECK(listed(A) == Floats{3, 0, 3});
}

TEST_CASE("a number fills an array, and a scalar sets an element") {
  Matrix<float> B{{1, 2}};
  B = 0;
  B.set(0, 1, norm(Vector<float>{3, 4}));
  CHECK(listed(B) == Floats{0, 5});
}

}  // TEST_SUITE("tenancy")
