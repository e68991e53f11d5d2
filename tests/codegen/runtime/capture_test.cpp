#include "support/support.hpp"

#include <optional>
#include <sstream>

using namespace lazuli;
using namespace support;

TEST_SUITE("capture") {

using Floats = std::vector<float>;

TEST_CASE("statements are recorded once, and run at each replay") {
  Vector<float> x{1, 2};
  Scalar<float> s = 10;
  float number = 2;
  int calls = 0;
  const Graph step = capture([&] {
    ++calls;
    x = number * x + s;
  });
  CHECK(listed(x) == Floats{1, 2});
  number = 100;
  step();
  s = 1;
  step();
  CHECK(listed(x) == Floats{25, 29});
  CHECK(calls == 1);
}

TEST_CASE("one call replays many times") {
  const Matrix<double> turn{{0, -1}, {1, 0}};
  Vector<double> x{1, 0};
  Vector<double> noise = zeros<double>(3);
  Scalar<double> count = 0;
  const Graph step = capture([&] {
    x = turn * x;
    noise += randu<double>(3);
    count += 1;
  });
  for (const Index times : {0, 1, 31, 32, 77, 100}) {
    step(times);
  }
  CHECK(count.value() == 241);
  CHECK(listed(x) == std::vector<double>{0, 1});
  // The same draw at each replay would rarely have this mean.
  CHECK(max(abs(noise / 241 - 0.5)).value() < 0.1);
  capture([&] { step(3); })(2);
  CHECK(count.value() == 247);
  CHECK_THROWS_AS(step(-1), ShapeError);

  const Matrix<double> A = 2 * eye<double>(300);
  Matrix<double> X = ones<double>(300, 130);
  capture([&] { X = solve(A, solve(spd(A), X)); })(40);
  CHECK(max(abs(0x1p80 * X - 1)).value() < 1e-12);
}

TEST_CASE("every kind of routine replays") {
  const Matrix<float> A = round(4 * randu<float>(40, 40, Seed{1}));
  const Vector<float> packed = pack(A, upper);
  const auto statements = [&](Matrix<float>& C, Vector<float>& y, Scalar<float>& s) {
    C = A * C.t() / 64 + A;
    C = C.t();
    y = spmat(packed, upper) * y + C * y;
    y = abs(idft(dft(y)));
    fuse(assign(s, norm(y) + y.t() * y), assign(y, y / s));
  };
  for (const Kernels kernels : kernel_choices) {
    const Scope scope{kernels};
    std::array<Matrix<float>, 2> C{A, A};
    std::array<Vector<float>, 2> y{A.col(0), A.col(0)};
    std::array<Scalar<float>, 2> s;
    const Graph step = capture([&] { statements(C[0], y[0], s[0]); });
    release_caches();
    for (int round = 0; round < 3; ++round) {
      step();
      statements(C[1], y[1], s[1]);
    }
    CHECK((norm(y[0] - y[1]) <= 1e-5 * norm(y[1])).value());
    CHECK(std::isnormal(s[0].value()));
  }
}

TEST_CASE("inner arrays start afresh at each replay") {
  Vector<float> x{0, 0};
  const Graph step = capture([&] {
    Vector<float> total(2);
    Vector<float> listed_here{1, 2};
    Vector<float> resized;
    listed_here += x;
    total += listed_here;
    total.set(0, 5);
    resized = vstack(total, total);
    resized = resized.segment(1, 2);
    x = resized.reversed();
  });
  step();
  step();
  CHECK(listed(x) == Floats{5, 4});
}

TEST_CASE("moves and swaps of outer arrays are copies, so that a loop advances") {
  Vector<float> x{1};
  Vector<float> y{0};
  Scalar<float> a = 1;
  Scalar<float> b = 1;
  const Graph step = capture([&] {
    x = eval(2 * x);
    y = x + 1;
    std::swap(x, y);
    Scalar<float> next = a + b;
    a = std::move(b);
    b = std::move(next);
  });
  CHECK(listed(vstack(x, y, a, b)) == Floats{1, 0, 1, 1});
  for (int round = 0; round < 3; ++round) {
    step();
  }
  CHECK(listed(vstack(x, y, a, b)) == Floats{15, 14, 3, 5});
}

TEST_CASE("a graph keeps its buffers alive") {
  Vector<float> y(1000);
  std::optional<Graph> step;
  {
    const Vector<float> x = 3 * ones<float>(1000);
    step = capture([&] { y += x; });
  }
  const Vector<float> successor = ones<float>(1000);
  (*step)();
  CHECK(all_of(y == 3));
}

TEST_CASE("a graph of empty arrays is stale once they have grown") {
  Vector<float> x(0);
  const Graph step = capture([&] { x *= 2; });
  step();
  x = ones<float>(3);
  CHECK_ERROR(step(), Error, "[stale]");
}

TEST_CASE("random numbers move on at each replay, unless they have a seed") {
  Matrix<float> draws(4, 2);
  const Graph step = capture([&] {
    draws.col(0) = randu<float>(4);
    draws.col(1) = randn<float>(4, Seed{5});
  });
  step();
  const Matrix<float> first = draws;
  step();
  CHECK(listed(count(draws == first, per_col)) == std::vector<Index>{0, 4});

  Matrix<float> between(4, 2);
  capture([&] {
    step();
    between = draws;
    step();
  })();
  CHECK(listed(count(draws == between, per_col)) == std::vector<Index>{0, 4});
}

TEST_CASE("reading on the host is an error that says so") {
  Vector<float> x{3, 4};
  std::ostringstream out;
  CHECK_ERROR(capture([&] { x *= x.at(0); }), Error, "reading a value on the host inside capture");
  CHECK_ERROR(capture([&] { out << x; }), Error, "on the host");
  CHECK_ERROR(capture([&] { x /= norm(x) > 1 ? 2 : 1; }), Error, "on the host");
  CHECK_ERROR(capture([&] { x = Vector<float>(x.to_host()); }), Error, "on the host");
  x += 1;
  CHECK(listed(x) == Floats{4, 5});
}

TEST_CASE("resizing an outer array is an error, and loses nothing") {
  Vector<float> x{3, 4};
  Vector<float> unset;
  CHECK_ERROR(capture([&] { x = vstack(x, x); }), ShapeError, "[capture]", "2×1", "4×1");
  CHECK_ERROR(capture([&] { x = Vector<float>(7); }), ShapeError, "outer array");
  CHECK_ERROR(capture([&] { unset = 2 * x; }), ShapeError, "0×1");
  CHECK(listed(x) == Floats{3, 4});
}

TEST_CASE("the user's own exception ends a capture, and none of it runs") {
  Vector<float> x{3, 4};
  const auto failing = [&] {
    x *= 5;
    throw std::domain_error("mine");
  };
  CHECK_ERROR(capture(failing), std::domain_error, "mine");
  const Graph outer = capture([&] {
    CHECK_ERROR(capture(failing), std::domain_error, "mine");
    x += 1;
  });
  x *= 2;
  outer();
  CHECK(listed(x) == Floats{7, 9});
}

}  // TEST_SUITE("capture")
