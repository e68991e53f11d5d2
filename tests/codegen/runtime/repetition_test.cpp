// Many replays in a row leave out work, and have to give what single replays give.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("repetition") {

namespace {

struct Fields {
  Matrix<double> u = randu<double>(24, 24, Seed{1});
  Matrix<double> v = randu<double>(24, 24, Seed{2});
  Matrix<double> A = randu<double>(24, 24, Seed{3}) / 24;
  Vector<double> x = randu<double>(24, Seed{4});
  Scalar<double> total = 0;
};

auto spread_out(const Matrix<double>& u) { return (roll(u, 1, 0) + roll(u, 0, 1) + u) / 3; }

// There are enough replays for a GPU to find it worth while. A changes between the two rounds.
template <class Body>
void check_replays(const Body& body) {
  Fields together;
  Fields singly;
  const Graph many = capture([&] { body(together); });
  const Graph one = capture([&] { body(singly); });
  for (const Index times : {301, 10}) {
    many(times);
    for (Index turn = 0; turn < times; ++turn) {
      one();
    }
    CHECK(listed(together.u) == listed(singly.u));
    CHECK(listed(together.v) == listed(singly.v));
    CHECK(listed(together.x) == listed(singly.x));
    CHECK(together.total.value() == singly.total.value());
    together.A *= 0.5;
    singly.A *= 0.5;
  }
}

}  // namespace

TEST_CASE("a result that replaces its operand") {
  check_replays([](Fields& f) { f.u = spread_out(f.u); });
  check_replays([](Fields& f) {
    f.total += sum(f.u.block(3, 4, 2, 2));
    f.u.row(0) = f.x.t();
    f.u = spread_out(f.u) + 0.01 * sin(f.v);
    f.v = spread_out(f.v) - 0.01 * sin(f.u.t());
    f.x = f.u.col(5) - f.v.diag() / 2;
    f.u = spread_out(f.u);
  });
}

TEST_CASE("work on operands that never change") {
  const Scope as_it_stands{Order::as_written};
  check_replays([](Fields& f) { f.u = sin((f.A * f.A.t()) * f.u + f.v); });
  check_replays([](Fields& f) { f.u = sin(f.A * f.A + f.u * f.v); });
  check_replays([](Fields& f) { f.x = cos(solve(f.A * f.A.t() + eye(), f.x)); });
  check_replays([](Fields& f) {
    const auto band = tridiag(f.A.col(0).segment(0, 23), f.A.col(1), f.A.col(2).segment(1, 23));
    f.x = solve(eye() + band, f.x - band * f.x) + 0.1;
  });
}

TEST_CASE("an operand that a later statement changes") {
  check_replays([](Fields& f) {
    f.u = sin(sort(f.v, per_col) * f.u);
    f.v.col(2) = cos(f.u.col(1));
  });
}

TEST_CASE("a graph inside another") {
  check_replays([](Fields& f) {
    const Graph inner = capture([&] { f.u = spread_out(f.u); });
    inner(2);
    f.v = spread_out(f.v) % cos(f.u);
  });
}

}  // TEST_SUITE("repetition")
