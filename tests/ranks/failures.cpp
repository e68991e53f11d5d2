// An error is raised on every rank, also on those without rows, and the next statement works.
#include "ranks.hpp"

#include <unistd.h>

namespace ranks {

TEST_CASE("a singular matrix and a bad index") {
  for (const Index n : heights) {
    Data d(n, group().split());
    const Matrix<double> before = d.Y;
    d.W.col(1) = d.W.col(0);
    CHECK_THROWS_AS(d.Y = d.X * inv(d.W), NumericalError);
    d.labels.set(n - 1, 3);
    CHECK_THROWS_AS(d.Y = d.C.rows(d.labels), ShapeError);
    CHECK_THROWS_AS(d.C = sum_by(d.X, d.labels, 3), ShapeError);
    CHECK(agree(d.Y, before));
  }
}

TEST_CASE("no memory, and a file that only some ranks have") {
  CHECK_THROWS_AS(Matrix<double>(1, Index{1} << 44, group().split()), OutOfMemory);
  const auto path = std::filesystem::temp_directory_path() /
                    ("lazuli-ranks-" + std::to_string(getpid()) + ".csv");
  if (group().rank() > 0) {
    save(path, ones<double>(3, 2));
  }
  CHECK_THROWS_AS(static_cast<void>(load<Matrix<double>>(path, group().split())), Error);
  std::filesystem::remove(path);
  CHECK(sum(Data(7, group().split()).y).value() > 0);
}

TEST_CASE("what a split array cannot do is refused") {
  if (group().size() == 1) {
    CHECK(Data(7, group().split()).X.data() != nullptr);
    return;
  }
  Data d(7, group().split());
  CHECK_THROWS_AS(static_cast<void>(d.X.data()), DeviceError);
  CHECK_THROWS_AS(static_cast<void>(d.X.diag()), ShapeError);
  CHECK_THROWS_AS(d.y += sum(d.y.local()), DeviceError);
  CHECK_THROWS_AS(Batch<double>(5, 2, 2, group().split()), DeviceError);
  CHECK_THROWS_AS(Sparse<double>(5, 2, group().split()), DeviceError);
  CHECK_THROWS_AS(d.w = group().rank() * d.X.t() * d.y, Error);
  CHECK_THROWS_AS(static_cast<void>(Scope(group().split())), DeviceError);
}

}  // namespace ranks
