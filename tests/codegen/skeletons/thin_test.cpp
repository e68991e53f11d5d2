// Products with tall, thin matrices. Small integers must give exactly what cuBLAS or Eigen gives.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("thin") {

namespace {

template <class T>
Matrix<T> integers(Index rows, Index cols, Layout layout = col_major) {
  const auto part = [&] { return floor(3 * randu<detail::Real<T>>(rows, cols)) - 1; };
  Matrix<T> A(rows, cols, layout);
  A = part() + detail::narrow<T>({0, 1}) * part();
  return A;
}

template <Expression E>
void check_in_one_kernel(const E& e) {
  Matrix<typename E::value_type> ours =
      not_a_number * ones<typename E::value_type>(e.rows(), e.cols());
  const Plan plan = explain(ours, e, Target::cuda);
  CHECK(plan.steps().size() == 1);
  CHECK(plan.steps().front().provider == "generated kernel");
  ours = e;
  const Scope scope{Kernels::vendor};
  CHECK(all_of(ours == eval(e)).value());
}

}  // namespace

TEST_CASE_TEMPLATE("any few columns, in either layout", T, ALL_ELEMENT_TYPES) {
  std::vector<std::array<Index, 3>> sizes{{4099, 3, 2}};
  if (default_device().is_gpu()) {
    sizes.insert(sizes.end(), {{300001, 8, 8}, {70001, 32, 32}, {9000, 19, 30}});
  }
  for (const auto& [rows, p, q] : sizes) {
    INFO(rows, " ", p, " ", q);
    const Matrix<T> X = integers<T>(rows, p, p == 19 ? row_major : col_major);
    const Matrix<T> Y = integers<T>(rows, q, p == 19 ? row_major : col_major);
    const Matrix<T> W = integers<T>(p, q);
    const auto centred = X - each_row(W.col(0));
    check_in_one_kernel(X.h() * X);
    check_in_one_kernel(2 * centred.t() * Y);
    check_in_one_kernel(centred * W);
  }
}

TEST_CASE("a covariance reads its data twice, and stores nothing as large") {
  const Matrix<double> X = integers<double>(8192, 5);
  const auto centred = X - each_row(mean(X, per_col));
  Matrix<double> C = ones<double>(5, 5);
  const Plan plan = run(C, centred.t() * centred - C);
  CHECK(routines_of(plan) == Routines{Routine::reduce, Routine::gemm});
  CHECK(plan.temporary_bytes() < 1000);
  const Scope scope{Kernels::vendor};
  CHECK(all_of(C == eval(centred).t() * eval(centred) - 1).value());
}

TEST_CASE("a symmetric result need not come from one factor") {
  const Matrix<float> X = integers<float>(5000, 4);
  const Vector<float> w = 2 + integers<float>(5000, 1).col(0);
  check_in_one_kernel(X.t() * diagmat(w) * X);
  const Plan plan = explain(Matrix<float>(), X.t() * diagmat(w) * X, Target::cuda);
  check_words(plan.source(), {"4, 4, Left::distinct"});
}

TEST_CASE("a wide matrix is a tall one transposed, and may be written over") {
  Matrix<float> X = integers<float>(6, 5000, row_major);
  const Matrix<float> W = integers<float>(6, 6);
  const std::vector<float> expected = (W * X.block(0, 4990, 6, 10)).to_host();
  run(X, W * X);
  CHECK(X.block(0, 4990, 6, 10).to_host() == expected);
}

TEST_CASE("the sums are the same each time") {
  const Matrix<float> X = randn<float>(500000, 8);
  const Matrix<float> first = X.t() * X;
  CHECK(all_of(first == first.t()).value());
  for (int round = 0; round < 5; ++round) {
    CHECK(all_of(X.t() * X == first).value());
  }
}

}  // TEST_SUITE("thin")
