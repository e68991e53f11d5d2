// Where split arrays lie, and how they are read, written and copied.
#include "ranks.hpp"

namespace ranks {

TEST_CASE("rows are dealt out in near-equal runs") {
  for (const Index n : heights()) {
    Vector<Index> rows(n, group().split());
    rows = arange<Index>(n);
    const Index own = rows.local().size();
    CHECK(own == n / group().size() + (group().rank() < n % group().size() ? 1 : 0));
    CHECK(agree(rows.local(), rows.first_local_row() + arange<Index>(own)));
    rows.local().fill(group().rank());
    CHECK(max(rows).value() == std::min<Index>(n, group().size()) - 1);
    CHECK(rows.size() == n);
    const Batch<double> members(n, 2, 3, group().split());
    CHECK(members.local().count() == own);
    CHECK(members.first_local_row() == rows.first_local_row());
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
      d.X.diag() += 1;
      d.X.col(0).reversed() = 2 * d.X.col(1);
      d.Q[n - 1] = d.W;
      d.Q.block(1, 1, 2, 2) = d.R.block(0, 0, 2, 2);
      d.A = d.A * d.A + d.X * d.Y.t() + d.A.t();
      trimat(d.A, lower) = d.X * d.X.t();
      d.X.col(2) += sum(d.A, per_row) + norm(d.Q);
      swap(d.X, d.Y);
      return d.Y;
    };
    CHECK(agree(changed(group().split()), changed(default_device())));
  }
}

TEST_CASE("random arrays and files are the same at any number of ranks") {
  Matrix<double> X(23, 4, group().split());
  X = randn<double>(23, 4, Seed{8});
  const SharedFolder folder;
  save(folder / "X.npy", X);
  CHECK(agree(load<Matrix<double>>(folder / "X.npy"), randn<double>(23, 4, Seed{8})));
  // Without a seed too, or each rank would hold a part of another array.
  const Vector<double> drawn = randu<double>(23);
  CHECK(agree(drawn.to(group().split()), drawn));
}

TEST_CASE("each rank reads and writes its own part of a file") {
  const SharedFolder folder;
  const auto check = [&]<class Array>(const char* name, const Array& array) {
    CAPTURE(name);
    save(folder / name, array);
    CHECK(agree(load<Array>(folder / name), array));
    const auto again = load<Array>(folder / name, group().split());
    CHECK(again.local().size() == array.local().size());
    CHECK(agree(again, array));
  };
  for (const Index n : heights()) {
    const Data d(n, group().split(), row_major);
    check("by_rows.npy", d.X);
    check("by_columns.npy", d.Y);
    check("vector.npy", d.labels);
    check("batch.npy", d.R);
    check("text.csv", d.Y);
    CHECK(
        agree(load<Matrix<std::complex<double>>>(folder / "by_columns.npy", group().split()), d.Y));
    save(folder / "S.mtx", d.S);
    CHECK(agree(load<Sparse<double>>(folder / "S.mtx", group().split()), d.S));
  }
}

TEST_CASE("a sparse matrix from split triplets, and from a formula of split ones") {
  for (const Index n : heights()) {
    const auto made_on = [&](Device device) {
      const Data d(n, device);
      const Sparse<double> S(n, 3, mod(5 * d.labels + arange<Index>(n) * 2, n), d.labels, d.y);
      CHECK((S.entries()->split() != nullptr) == is_split(d.y));
      const Sparse<double> B = abs(d.S) * S + 2 * S;
      CHECK((B.entries()->split() != nullptr) == is_split(d.y));
      CHECK_THROWS_AS(
          Sparse<double>(n, 3, d.labels * 0, d.labels + 3 * (arange<Index>(n) == n - 1), d.y),
          ShapeError);
      return Matrix<double>(B + S.nonzeros());
    };
    CHECK(agree(made_on(group().split()), made_on(default_device())));
  }
}

}  // namespace ranks
