// Where split arrays lie, and how they are read, written and copied.
#include "ranks.hpp"

#include <unistd.h>

namespace ranks {

TEST_CASE("rows are dealt out in near-equal runs") {
  for (const Index n : heights) {
    Vector<Index> rows(n, group().split());
    rows = arange<Index>(n);
    const Index own = rows.local().size();
    CHECK(own == n / group().size() + (group().rank() < n % group().size() ? 1 : 0));
    CHECK(agree(rows.local(), rows.first_local_row() + arange<Index>(own)));
    rows.local().fill(group().rank());
    CHECK(max(rows).value() == std::min<Index>(n, group().size()) - 1);
    CHECK(rows.size() == n);
  }
}

TEST_CASE("a new array is split if its rows come from a split one, and any other stays as it is") {
  const bool has_others = group().size() > 1;
  Data d(23, group().split());
  CHECK(is_split(eval(d.X * d.W + 1)) == has_others);
  CHECK(is_split(eval(cumsum(d.y) + 1)) == has_others);
  CHECK(is_split(eval(argmin(sqdist(d.X, d.C), per_row))) == has_others);
  CHECK(is_split(Matrix<double>(d.X)) == has_others);
  CHECK_FALSE(is_split(eval(d.X.t() * d.Y)));
  CHECK_FALSE(is_split(eval(sum_by(d.X, d.labels, 3))));
  CHECK_FALSE(is_split(d.X.to(Device::cpu())));
  d.W = d.X;
  CHECK_FALSE(is_split(d.W));
  d.X = d.C;
  CHECK(is_split(d.X) == has_others);
  CHECK(agree(d.X, d.C));
}

TEST_CASE("elements, views and overlapping statements") {
  for (const Index n : {23, 3}) {
    const auto changed = [&](Device device) {
      Data d(n, device);
      d.X.set(n - 1, 2, d.Y.at(1, 3));
      d.X.row(1) = d.w.t();
      d.X.block(1, 0, n - 1, 2) = d.X.block(0, 1, n - 1, 2);
      d.X.col(3) += d.y;
      d.X = d.X * d.W;
      d.X.rows(d.labels) += d.Y;
      d.X.rows(Vector<Index>{2, 0}) = d.C.block(0, 0, 2, 4);
      swap(d.X, d.Y);
      return d.Y;
    };
    CHECK(agree(changed(group().split()), changed(default_device())));
  }
}

TEST_CASE("random arrays and files are the same at any number of ranks") {
  Matrix<double> X(23, 4, group().split());
  X = randn<double>(23, 4, Seed{8});
  const auto path = std::filesystem::temp_directory_path() /
                    ("lazuli-ranks-" + std::to_string(getpid()) + ".npy");
  save(path, X);
  CHECK(agree(load<Matrix<double>>(path), randn<double>(23, 4, Seed{8})));
  const auto again = load<Matrix<double>>(path, group().split());
  CHECK(again.local().rows() == X.local().rows());
  CHECK(agree(again, X));
  std::filesystem::remove(path);
  // Without a seed too, or each rank would hold a part of another array.
  const Vector<double> drawn = randu<double>(23);
  CHECK(agree(drawn.to(group().split()), drawn));
}

}  // namespace ranks
