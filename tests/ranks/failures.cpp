// An error is raised on every rank, also on those without rows, and the next statement works.
#include "ranks.hpp"

#include <sys/resource.h>

#include <csignal>

namespace ranks {

using doctest::Contains;

TEST_CASE("a singular matrix and a bad index") {
  for (const Index n : heights()) {
    Data d(n, group().split());
    const Matrix<double> before = d.Y;
    const Matrix<double> centres = d.C;
    d.W.col(1) = d.W.col(0);
    CHECK_THROWS_AS(d.Y = d.X * inv(d.W), NumericalError);
    d.labels.set(n - 1, 3);
    CHECK_THROWS_AS(d.Y = d.C.rows(d.labels), ShapeError);
    CHECK_THROWS_AS(d.C = sum_by(d.X, d.labels, 3), ShapeError);
    CHECK(agree(d.Y, before));
    CHECK(agree(d.C, centres));
  }
}

TEST_CASE("what fails on only the last rank") {
  for (const Index n : {23, 4}) {
    Data d(n, group().split());
    d.Q[n - 1].col(2) = 0;
    const std::string member = "member " + std::to_string(n - 1);
    CHECK_THROWS_WITH_AS(d.R = inv(d.Q), Contains(member.c_str()), NumericalError);
    d.labels.set(n - 1, Index{1} << 62);
    CHECK_THROWS_WITH_AS(d.labels = 4 * d.labels, Contains("overflowed"), NumericalError);
    CHECK(d.labels.at(n - 1) == Index{1} << 62);
    const lazuli::Graph graph = capture([&] { d.R = inv(d.Q); });
    graph();
    CHECK_THROWS_WITH_AS(static_cast<void>(d.y.at(0)), Contains(member.c_str()), NumericalError);
    {
      const Scope later{Checks::deferred};
      d.labels = 4 * d.labels;
    }
    CHECK_THROWS_WITH_AS(static_cast<void>(d.y.at(0)), Contains("overflowed"), NumericalError);
    d.Y.col(3) = d.Y.col(0) - d.Y.col(1);
    CHECK_THROWS_WITH_AS(d.w = solve(d.Y, d.y), Contains("column 3"), NumericalError);
    d.X.set(n - 1, 0, std::numeric_limits<double>::infinity());
    CHECK_THROWS_WITH_AS(d.w = solve(d.X, d.y), Contains("non-finite"), NumericalError);
    CHECK_THROWS_WITH_AS(static_cast<void>(svd(d.X)), Contains("non-finite"), NumericalError);
    CHECK(sum(d.y).value() > 0);
  }
}

TEST_CASE("the statements of a fuse before a failure are done") {
  Data d(23, group().split());
  d.labels.set(22, 3);
  const Vector<double> wanted = d.X.t() * d.y;
  CHECK_THROWS_AS(fuse(assign(d.w, d.X.t() * d.y), assign(d.C, sum_by(d.X, d.labels, 3))),
                  ShapeError);
  CHECK(agree(d.w, wanted));
}

TEST_CASE("no memory") {
  CHECK_THROWS_AS(Matrix<double>(1, Index{1} << 44, group().split()), OutOfMemory);
  if (group().size() > 1) {
    const Matrix<double> X(1 << 20, 1, group().split());
    Vector<double> y(1 << 20, group().split());
    CHECK_THROWS_AS(y = sum(sort(X * X.t(), per_col), per_row), OutOfMemory);
  }
  CHECK(sum(Data(7, group().split()).y).value() > 0);
}

TEST_CASE("a file that only some ranks have, and a save that fails on one") {
  const SharedFolder folder;
  const Data d(500, group().split());
  const bool is_last = group().rank() == group().size() - 1;
  save(folder / "X.npy", d.X);
  save(folder / "X.csv", d.X);
  for (const auto& [there, missing] : {std::pair{"X.npy", "Y.npy"}, {"X.csv", "Y.csv"}}) {
    CHECK_THROWS_WITH_AS(static_cast<void>(load<Matrix<double>>(
                             folder / (is_last ? missing : there), group().split())),
                         Contains(missing), FileError);
  }
  rlimit limit{};
  REQUIRE(getrlimit(RLIMIT_FSIZE, &limit) == 0);
  const rlimit small{is_last ? 1000 : limit.rlim_cur, limit.rlim_max};
  const Matrix<double> on_host = d.Y.to(Device::cpu().split_over(group().split().group()));
  const auto before = std::signal(SIGXFSZ, SIG_IGN);
  REQUIRE(setrlimit(RLIMIT_FSIZE, &small) == 0);
  bool has_failed = false;
  try {
    save(folder / "X.npy", on_host);
  } catch (const FileError&) {
    has_failed = true;
  }
  REQUIRE(setrlimit(RLIMIT_FSIZE, &limit) == 0);
  static_cast<void>(std::signal(SIGXFSZ, before));
  CHECK(has_failed);
  CHECK(agree(load<Matrix<double>>(folder / "X.npy", group().split()), d.X));
  CHECK(std::distance(std::filesystem::directory_iterator(folder / ""), {}) == 2);
}

TEST_CASE("what a split array cannot do is refused") {
  if (group().size() == 1) {
    CHECK(Data(7, group().split()).X.data() != nullptr);
    return;
  }
  Data d(7, group().split());
  CHECK_THROWS_AS(static_cast<void>(d.X.data()), DeviceError);
  CHECK_THROWS_AS(d.y += sum(d.y.local()), DeviceError);
  CHECK_THROWS_WITH_AS(d.w = group().rank() * d.X.t() * d.y, Contains("same statement"), Error);
  CHECK_THROWS_WITH_AS(save(std::to_string(group().rank()) + ".npy", d.X), Contains("paths"),
                       Error);
  CHECK_THROWS_AS(static_cast<void>(Scope(group().split())), DeviceError);
}

}  // namespace ranks
