// Float products on the tensor cores, beside the same product in double.
#include "support/accuracy.hpp"
#include "support/memory.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("precision") {

namespace {

// In the row where it is worst, as a share of the row's own size.
double row_error_of(const Matrix<float>& C, const Matrix<double>& exact) {
  return max(norm(cast<double>(C) - exact, per_row) / norm(exact, per_row)).value();
}

void check_split(const Matrix<float>& A, const Matrix<float>& B, Layout layout = col_major) {
  const Matrix<double> exact = 2 * cast<double>(A) * cast<double>(B);
  Matrix<float> C(A.rows(), B.cols(), layout);
  const double plain = [&] {
    const Scope scope{Kernels::vendor};
    return row_error_of(2 * A * B, exact);
  }();
  const Scope scope{Precision::split};
  C.fill(not_a_number);
  CHECK(run(C, 2 * A * B).source().find("CutFactor<Float16>") != std::string::npos);
  CHECK(row_error_of(C, exact) <= 3 * plain);
}

constexpr Index m = 2100;
constexpr Index n = 2051;
constexpr Index k = 1203;

}  // namespace

TEST_CASE("large and deep products are no less accurate than cuBLAS's") {
  if (!has_product_kernel()) {
    return;
  }
  for (const auto& [side, depth] : {std::pair<Index, Index>{2100, 4100}, {1000, 1 << 16}}) {
    for (const FloatFactors& factors : straining_factors(side, side + 1, depth)) {
      check_accuracy(factors);
    }
  }
}

TEST_CASE("the pieces of a huge product take turns in 1 GiB") {
  if (!has_product_kernel() || !has_room_for(20)) {
    return;
  }
  const auto integers = [](Index rows, Index cols) -> Matrix<float> {
    return floor(7 * randu<float>(rows, cols)) - 3;
  };
  const auto check_exact = [](const auto& e) {
    Matrix<float> C;
    const Plan plan = run(C, e);
    CHECK(is_tiled(plan));
    CHECK(plan.temporary_bytes() <= 1 << 30);
    const Scope scope{Kernels::vendor};
    CHECK(all_of(C == e).value());
  };
  for (const auto& [rows, cols, depth] :
       {std::array<Index, 3>{12001, 13003, 9001}, {600, 700, 300007}, {300007, 600, 700}}) {
    const Matrix<float> A = integers(rows, depth);
    const Matrix<float> B = integers(depth, cols);
    check_exact(A * B);
    const Matrix<float>& larger = rows > cols ? A : B;
    check_exact(larger.t() * larger);
  }
}

TEST_CASE("split is as accurate as float, at any magnitude") {
  if (!has_product_kernel()) {
    return;
  }
  const auto powers = [](double first, double last, Index size) {
    return cast<float>(pow(10.0, linspace<double>(first, last, size)));
  };
  const Matrix<float> A = randn<float>(m, k);
  Matrix<float> B(k, n, row_major);
  B = randn<float>(k, n);
  check_split(A, B);
  check_split(abs(A), abs(B), row_major);
  check_split(A % each_col(powers(-15, 15, m)), B);
  check_split(A % each_col(powers(-34, -25, m)), B % each_row(powers(25, 30, n)));
  // Within each row, far more than float16 spans; and the small elements matter as much.
  check_split(A % each_row(powers(-12, 12, k)), B % each_col(powers(12, -12, k)), row_major);
}

TEST_CASE("split keeps zeros, NaN and infinity where gemm has them") {
  if (!has_product_kernel()) {
    return;
  }
  Matrix<float> A = floor(4 * randu<float>(m, k)) + 1;
  Matrix<float> B = floor(4 * randu<float>(k, n)) + 1;
  A.row(7).fill(0);
  A.set(300, 5, not_a_number);
  B.set(9, 2000, infinity);
  const Matrix<float> plain = A * B + 1;
  const Scope scope{Precision::split};
  Matrix<float> C = ones<float>(m, n);
  CHECK(run(C, C + A * B).source().find("CutFactor<Float16>") != std::string::npos);
  CHECK(all_of(C == plain || (isnan(C) && isnan(plain))).value());
}

TEST_CASE("tf32 rounds the factors, and only when it is asked for") {
  const Matrix<float> A = randn<float>(512, 256);
  const Matrix<double> exact = cast<double>(A) * cast<double>(A).t();
  CHECK(row_error_of(A * A.t(), exact) < 1e-6);
  const Scope scope{Precision::tf32};
  CHECK(row_error_of(A * A.t(), exact) > 1e-5);
  CHECK(row_error_of(A * A.t(), exact) < 1e-3);
}

// CTest also runs this with NVIDIA_TF32_OVERRIDE=1.
TEST_CASE("float is not rounded to TF32 unless a Scope says so") {
  const Matrix<float> A = randn<float>(1024, 1024);
  const Matrix<float> B = randn<float>(1024, 1024);
  CHECK(row_error_of(A * B, cast<double>(A) * cast<double>(B)) < 3e-6);
  const Matrix<float> P = A * A.t() / 1024 + eye();
  CHECK(row_error_of(solve(P, B), solve(cast<double>(P), cast<double>(B))) < 2e-5);
  CHECK(row_error_of(solve(spd(P), B), solve(cast<double>(P), cast<double>(B))) < 2e-5);
}
}  // TEST_SUITE("precision")
