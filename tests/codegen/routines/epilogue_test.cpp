// relu and gelu of a product plus a bias.
#include "support/support.hpp"

using namespace lazuli;
using namespace support;

TEST_SUITE("epilogue") {

namespace {

bool is_one_call(const Plan& plan) {
  return plan.steps().size() == 1 && plan.steps().front().provider == "cublasLtMatmul";
}

}  // namespace

// cuBLASLt has other algorithms for other shapes, and some of them drop NaN.
TEST_CASE_TEMPLATE("either axis and layout, with NaN kept", T, float, double, float16) {
  for (const auto& [m, n, k] : {std::array<Index, 3>{37, 19, 23}, {256, 136, 64}, {64, 32, 2048}}) {
    INFO(m, " ", n, " ", k);
    Matrix<T> W = cast<T>(floor(3 * randu<float>(m, k)) - 1);
    const Matrix<T> Xt = cast<T>(floor(3 * randu<float>(n, k)) - 1) / 4;
    Vector<T> b = cast<T>(floor(8 * randu<float>(m)) - 4);
    W.set(3, 1, T(not_a_number));
    b.set(5, T(not_a_number));
    const Matrix<double> sums = cast<double>(W) * cast<double>(Xt).t() + each_col(cast<double>(b));
    const auto is_near = [&](const auto& actual, const auto& expected, double tolerance) {
      return all_of(abs(cast<double>(actual) - expected) <= tolerance * (1 + abs(expected)) ||
                    (isnan(actual) && isnan(expected)))
          .value();
    };
    for (const Layout layout : layouts) {
      Matrix<T> Y(m, n, layout);
      Matrix<T> Yt(n, m, layout);
      Y = relu(W * Xt.t() + each_col(b));
      Yt = gelu(each_row(b) + Xt * W.t());
      CHECK(count(isnan(Y)).value() == 2 * n);
      CHECK(is_near(Y, relu(sums), 0));
      CHECK(is_near(Yt.t(), gelu(sums), sizeof(T) == 2 ? 1e-3 : 1e-6));
      Y = W * Xt.t() + each_col(b);
      CHECK(is_near(Y, sums, 0));
    }
  }
}

TEST_CASE("it is one call where the bias runs along the result's grain") {
  const Matrix<float16> W(256, 64);
  const Matrix<float16> X(64, 128);
  const Vector<float16> b(256);
  const Matrix<float16> Y(256, 128);
  const Matrix<float16> Yt(128, 256, row_major);
  CHECK(is_one_call(explain(Y, relu(2 * W * X + each_col(b)), Target::cuda)));
  CHECK(is_one_call(explain(Y, W * X + each_col(b), Target::cuda)));
  CHECK(is_one_call(explain(Yt, gelu(W * X + each_col(b)).t(), Target::cuda)));
}

TEST_CASE("otherwise a pass follows the product, in place") {
  const Matrix<float> W(256, 64);
  const Matrix<float> X(64, 128);
  const Matrix<float> Y(256, 128);
  const auto activated = gelu(W * X + each_col(W.col(0)));
  for (const Plan& plan : {explain(Y, relu(W * X + each_row(X.row(0))), Target::cuda),
                           explain(Y, activated, Target::cuda)}) {
    CHECK(routines_of(plan) == Routines{Routine::gemm, Routine::fused});
    CHECK(plan.temporary_bytes() == 0);
  }
  const Scope scope{Precision::tf32};
  CHECK(is_one_call(explain(Y, activated, Target::cuda)));
}

}  // TEST_SUITE("epilogue")
